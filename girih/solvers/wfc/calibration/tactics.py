"""How far a draft is to propagate: loose rules need little of it, and stiff ones much."""

from collections import defaultdict
from statistics import fmean

from girih.solvers.wfc.calibration.trials import Trial, Trials, Weights, draft_work
from girih.solvers.wfc.engine import Tactics, usual_tactics

_LEAST_SIZE = 3
_DECISION_WORK = 3
_LITTLE, _MUCH, _STIFF = 0.02, 0.25, 2  # slots that local restarts clear, for each slot


def against_holes(trials: Trials, weights: Weights, tactics: Tactics | None) -> Tactics:
    """Propagators and bans can make loose rules stiff: nothing fits the holes of a ragged front."""
    usual, work = tactics or usual_tactics(weights.rows.shape[1]), draft_work(trials.prepared) // 8
    if usual.oldest_first:
        return usual
    ragged = trials.draft(weights, work, usual)
    if ragged is not None and ragged.redrawn < _LITTLE:
        return usual
    trial = trials.draft(weights, work, compact := usual._replace(oldest_first=True))
    is_better = trial is not None and (ragged is None or 4 * trial.redrawn < ragged.redrawn)
    return compact if is_better else usual


class Climb:
    """Hill climbing over the tactics, on the trial drafts that tune the weights."""

    def __init__(self, patterns: int, has_shares: bool = False) -> None:
        self.next = usual_tactics(patterns)
        # Solvers that propagate fully take the biases of shares too, so those are learnt deeper.
        self._least = self.next.size_limit if has_shares else _LEAST_SIZE
        self.wasted = 0
        """The work of the trials that did not end."""
        self._patterns = patterns
        self._works: dict[Tactics, list[int]] = defaultdict(list)

    @property
    def best(self) -> Tactics | None:
        return min(self._works, key=lambda tactics: fmean(self._works[tactics]), default=None)

    def note(self, trial: Trial | None, most_work: int) -> None:
        """Learn from a trial with the `next` tactics."""
        tactics, (size, oldest_first) = self.next, self.next
        if trial is None or trial.redrawn > _STIFF:
            # Any weaker tactics that have done better were lucky.
            for weaker in [other for other in self._works if other < tactics]:
                del self._works[weaker]
        if trial is None:
            self.wasted += most_work
            self._works.get(tactics, []).append(2 * most_work)
            size, oldest_first = 3 * size, True
        else:
            self._works[tactics].append(trial.work + _DECISION_WORK * trial.decisions)
            if trial.redrawn > _MUCH:
                size, oldest_first = 2 * size, oldest_first or trial.redrawn > _STIFF
            elif trial.redrawn < _LITTLE:
                size = max(size // 2, self._least)
        self.next = Tactics(min(size, self._patterns), oldest_first)

"""How far a batch has come."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from girih.api import Result

_STALE_REPEATS = 200  # in a row: drawing then finds next to nothing new
_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


class Attempt(NamedTuple):
    """One attempt."""

    number: int
    seed: int
    status: str  # a `Status`; "repeat"; or "listed", for a level that a complete search gave
    seconds: float
    digest: str  # of the level, in a distinct batch

    @classmethod
    def of(cls, number: int, result: Result, seen: Set[str] | None) -> "Attempt":
        """`seen` has the digests of a distinct batch's levels so far."""
        status, digest = str(result.status), ""
        if seen is not None and result.contents is not None:
            contents, level = result.problem.contents, result.contents.ravel()
            if loose := list(result.problem.loose_kinds):
                level = np.where(
                    np.isin(contents.kinds_in(level), loose), contents.tiles(level), level
                )
            tiles = level.astype("<i4").tobytes()
            digest = hashlib.blake2b(tiles, digest_size=16).hexdigest()
            status = "repeat" if digest in seen else status
        seconds = result.stats.get("seconds", 0) - result.stats.get("compile_seconds", 0)
        return cls(number, result.seed, status, round(seconds, 6), digest)

    @property
    def has_level(self) -> bool:
        return self.status in ("solved", "listed")


@dataclass(frozen=True)
class Summary:
    status: str  # "solved" if all that were asked for were made, or all that exist
    asked: int
    attempts: int
    solved: int
    failures: int  # attempts that reached the time limit or proved that there is no level
    repeats: int
    resumed: int  # of those solved, how many an earlier run had stored
    exhausted: bool  # it is proved that no other distinct level exists
    seconds_per_level: dict[str, float]  # percentiles over all attempts
    failure: Result | None  # the first of this run; its `conflict` explains a proof


class Progress:
    def __init__(self, count: int, first: int) -> None:
        self.count = count
        self.number = first  # of the next attempt
        self.seen: set[str] = set()
        self.exhausted = False
        self._failure: Result | None = None
        self._statuses: Counter[str] = Counter()
        self._seconds = array("f")
        self._streak = self._resumed = 0

    @property
    def repeats(self) -> int:
        return self._statuses["repeat"]

    @property
    def done(self) -> int:
        """Levels and failures. A failure is not replaced, so that a batch always ends."""
        return len(self._seconds) - self.repeats

    @property
    def missing(self) -> int:
        return max(self.count - self.done, 0)

    @property
    def is_stale(self) -> bool:
        """Whether so many repeats came in a row that random seeds are given up."""
        return self._streak >= _STALE_REPEATS

    def note(self, attempt: Attempt, result: Result) -> tuple[Attempt, Result]:
        """Add an attempt of this run."""
        self.add(attempt)
        if result.tiles is None and self._failure is None:
            self._failure = result
        return attempt, result

    def add(self, attempt: Attempt, resumed: bool = False) -> None:
        self.number += 1
        self._statuses[attempt.status] += 1
        self._seconds.append(attempt.seconds)
        self._resumed += resumed and attempt.has_level
        if not self.is_stale:
            self._streak = self._streak + 1 if attempt.status == "repeat" else 0
        if attempt.digest:
            self.seen.add(attempt.digest)

    def summary(self) -> Summary:
        statuses = self._statuses
        solved = statuses["solved"] + statuses["listed"]
        seconds = np.percentile(self._seconds or [0], list(_PERCENTILES.values()))
        return Summary(
            status=next(
                (name for name in ("unsatisfiable", "unknown") if statuses[name]), "solved"
            ),
            asked=self.count,
            attempts=len(self._seconds),
            solved=solved,
            failures=self.done - solved,
            repeats=self.repeats,
            resumed=self._resumed,
            exhausted=self.exhausted,
            seconds_per_level=dict(zip(_PERCENTILES, seconds.round(6).tolist(), strict=True)),
            failure=self._failure,
        )

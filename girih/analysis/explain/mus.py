"""Shrinks a set that clashes until every member is needed."""

from collections.abc import Callable

import numpy as np

from girih.util.arrays import Bools, Ints

Test = Callable[[Ints], bool | None]
"""Whether some members clash; None if that is not known. More members never end a clash."""

MOST_NEEDED = 32  # members of a group; each costs two tests, and a longer list tells no more


class Core:
    """A set of numbers that is proved to clash at every moment, so work may stop at any.

    It drops runs of members, and halves a run that cannot go. Finding k members among n takes
    about 2k log(n/k) tests, as in QuickXplain.
    """

    def __init__(self, groups: Ints) -> None:
        self._groups = groups  # for each number; equal ones stand together
        self._kept: Bools = np.ones(len(groups), bool)
        self._wide: set[int] = set()  # groups that are not narrowed further
        self._spare = np.inf  # how many more members may be found needed

    @property
    def members(self) -> Ints:
        return np.flatnonzero(self._kept)

    def shrink(self, clashes: Test) -> bool:
        """Drop whole groups, then single members. True if the test found all the rest needed.

        A group of which many members are needed keeps those that are yet to be tested.
        """
        groups, self._spare = np.unique(self._groups[self._kept]), np.inf
        sure = self._drop(groups, self._groups, clashes) is not None
        numbers = np.arange(len(self._kept))
        for group in np.flatnonzero(np.bincount(self._groups[self._kept]) > 1):
            if group in self._wide:
                continue
            members = np.flatnonzero(self._kept & (self._groups == group))
            self._spare = MOST_NEEDED
            sure &= self._drop(members, numbers, clashes, needed=True) is not None
            if self._spare < 0:
                self._wide.add(int(group))
                self._kept[members] |= self._kept[members].mean() > 0.5  # all is plainer than most
        return sure

    def _drop(self, run: Ints, keys: Ints, clashes: Test, needed: bool = False) -> bool | None:
        """Drop what can go of the members whose sorted `keys` lie in a run.

        True if all went, False if those that stay are needed, None if that is not known.
        `needed` says that some are already known to be.
        """
        if not len(run):
            return True
        if self._spare < 0:
            return False
        verdict: bool | None = False
        if not needed:
            rest = self._kept.copy()
            rest[np.searchsorted(keys, run[0]) : np.searchsorted(keys, run[-1], "right")] = False
            if verdict := clashes(np.flatnonzero(rest)):
                self._kept = rest
        if verdict or len(run) == 1:
            self._spare -= not verdict
            return verdict
        late = self._drop(run[len(run) // 2 :], keys, clashes)
        early = self._drop(run[: len(run) // 2], keys, clashes, late is True and verdict is False)
        return None if late is None or early is None else late and early

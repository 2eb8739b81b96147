"""What lies within some steps of some places, in any table of neighbours."""

import numpy as np

from girih.util.arrays import Ints


def spread(neighbours: Ints, sources: Ints, reach: int) -> tuple[Ints, Ints]:
    """Each place's nearest source within `reach` steps, or -1, and the steps to it.

    Both arrays have one more entry, which a missing neighbour reads.
    """
    nearest = np.full(len(neighbours) + 1, -1, np.int32)
    steps = np.zeros(len(neighbours) + 1, np.int32)
    front = sources
    nearest[front] = front
    for step in range(1, reach + 1):
        if not len(front):
            break
        reached = []
        for places in neighbours[front].T:
            fresh = (places >= 0) & (nearest[places] < 0)
            nearest[places[fresh]] = nearest[front[fresh]]
            reached.append(places[fresh])
        front = np.concatenate(reached)
        steps[front] = step
    return nearest, steps


def ball(neighbours: Ints, centres: Ints, radius: int) -> Ints:
    return np.flatnonzero(spread(neighbours, np.unique(centres), radius)[0] >= 0)

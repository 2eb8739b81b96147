"""Whether one tile's art is another's in some pose. People draw neither exactly."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from girih.util.arrays import Floats, Pixels

# Differences in a channel, of 255.
_CONTRAST = 32  # more is a shape, or a fleck; less is texture
_SHADE = 8  # between the means of blocks of two pictures that count as one

_BLOCKS = 4  # along each side
_NEAREST = 6  # pictures that are compared in full


class ArtFinder:
    """Finds a picture among others."""

    def __init__(self, pictures: Sequence[Pixels | None]) -> None:
        self._pictures = pictures
        self._sizes = np.array([(0, 0) if art is None else art.shape[:2] for art in pictures])
        self._means = np.zeros((len(pictures), _BLOCKS, _BLOCKS, 4), np.float32)
        for index, art in enumerate(pictures):
            self._means[index] = 0 if art is None else _means(art)

    def find(self, art: Pixels, own: int) -> Iterator[int]:
        """Those that are this one, flecks aside: exact ones, then `own`, then the nearest."""
        sized = np.flatnonzero((self._sizes == art.shape[:2]).all(axis=1))
        distances = abs(self._means[sized] - _means(art).astype(np.float32)).sum(axis=(1, 2, 3))
        nearest = sized[np.argsort(distances, kind="stable")[: _NEAREST + (distances == 0).sum()]]
        pictures = {
            at: found
            for at in (own, *nearest.tolist())
            if (found := self._pictures[at]) is not None
        }
        yield from (at for at, found in pictures.items() if np.array_equal(found, art))
        yield from (at for at, found in pictures.items() if _alike(found, art))


def same_edges(first: Pixels, second: Pixels, roughly: bool) -> bool:
    """Whether their outermost pixels differ by no more than texture does; or just their means."""
    if first.shape != second.shape:
        return False
    change = first.astype(np.int16) - second
    edges = (change[:1], change[-1:], change[:, :1], change[:, -1:])
    return all(abs(_means(edge) if roughly else edge).max() <= _CONTRAST for edge in edges)


def _alike(first: Pixels, second: Pixels) -> bool:
    """Whether they differ only in faint texture and in flecks: few, short and not along an edge."""
    if first.shape != second.shape:
        return False
    change = first.astype(np.int16) - second
    stark = np.logical_or.reduce([abs(change[..., at]) > _CONTRAST for at in range(4)])
    if stark.sum() > stark.size // 16 * (min(stark.shape) > _BLOCKS):
        return False
    if abs(_means(change * ~stark[..., None])).max() > _SHADE:
        return False
    if not stark.any():
        return True
    from scipy import ndimage

    for box in ndimage.find_objects(ndimage.label(stark, np.ones((3, 3)))[0]):
        spans = list(zip(box, stark.shape, strict=True))
        on_edge = any(span.start == 0 or span.stop == side for span, side in spans)
        if any(
            span.stop - span.start > max(side // (16 if on_edge else 4), 1) for span, side in spans
        ):
            return False
    return True


def _means(art: NDArray[np.integer]) -> Floats:
    """`[y, x, RGBA]`: the mean of each block."""
    means = art.astype(float)
    for axis, side in enumerate(art.shape[:2]):
        starts = np.arange(_BLOCKS) * side // _BLOCKS
        lengths = np.maximum(np.diff(starts, append=side), 1)
        means = np.add.reduceat(means, starts, axis) / lengths.reshape(-1, *[1] * (2 - axis))
    return means

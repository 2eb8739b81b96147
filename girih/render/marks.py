"""Moved to `overlays`."""

from girih.render.overlays import marked_grid

__all__ = ["marked_grid"]

"""Moved to `overlays`."""

from girih.render.overlays import draw_routes

__all__ = ["draw_routes"]

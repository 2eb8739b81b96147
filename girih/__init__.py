"""Generate tile levels and textures from examples, tilesets and constraints."""

from girih.version import __version__

__all__ = ["__version__"]

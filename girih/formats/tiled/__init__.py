"""Maps and tilesets of the Tiled editor, in XML and in JSON."""

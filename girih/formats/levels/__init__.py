"""The formats of levels that need no editor. `registry` lists every format by its ending."""

"""What a user sees in a cell: tiles, their poses and their names."""

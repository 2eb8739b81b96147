"""Where the cells are, which are neighbours, and how users name parts of a grid."""

"""From the tables of a problem file, and the flags that override them, to a problem."""

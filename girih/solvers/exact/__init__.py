"""The backends that hand a problem to another solver: clingo, CP-SAT and python-constraint."""

"""Helpers that know nothing of tiles or solvers."""

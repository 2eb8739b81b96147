"""Soft preferences: potentials, and the Markov random field that they make."""

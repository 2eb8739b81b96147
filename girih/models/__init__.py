"""The problem as immutable data, its builders and its verifier. No solver, no file format."""

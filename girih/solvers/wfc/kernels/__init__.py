"""The compiled search: domains, propagation, decisions and local restarts."""

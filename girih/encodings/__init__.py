"""A problem in another solver's language. Nothing here solves."""

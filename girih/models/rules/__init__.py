"""Which patterns and pairs are legal, and the ways to build that: learnt or authored."""

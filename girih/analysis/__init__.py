"""Questions that any backend can answer: how many levels there are, and why there is none."""

"""The compiled moves of map annealing, and the state that they change."""

"""What all compiled code stands on: the decorators, bit operations and random numbers."""

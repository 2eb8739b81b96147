"""What all compiled code stands on: the decorators, arrays, records, bits and random numbers."""

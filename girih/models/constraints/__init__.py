"""What must hold beyond the rules, and the primitives that it reduces to."""

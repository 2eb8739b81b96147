"""The formats that bring rules or tags."""

"""Pictures of levels and rules."""

"""A driver per host."""

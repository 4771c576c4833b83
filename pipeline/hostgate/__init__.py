"""A release gate for AI-agent plugins."""

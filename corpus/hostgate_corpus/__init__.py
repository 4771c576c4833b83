"""Suites, their fixtures, and the sample plugins."""

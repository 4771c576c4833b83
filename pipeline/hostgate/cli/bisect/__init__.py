"""Finds the commit, or the host release, that broke a cell."""

"""The Raven adapter. Raven imports this package to find its manifest, so the code is in `factories`."""

"""Processes, isolation, the cache and toolchains."""

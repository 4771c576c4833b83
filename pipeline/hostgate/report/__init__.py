"""The gate and the renderers: pure functions of a plan and its records."""

"""How each family of plugins is found, packed and checked."""

"""The Host, Format and Suite protocols, and their discovery."""

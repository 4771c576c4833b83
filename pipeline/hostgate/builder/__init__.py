"""From a commit to checked artifacts."""

"""Running each repository's `check` after a turn, and knowing which files a result is for."""

"""What makes a new worktree ready to work in: its base, its ignored files, its submodules and its setup."""

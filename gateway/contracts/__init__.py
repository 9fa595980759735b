"""What the core and the adapters agree on. docs/reference/adapters.md lists the names that are public."""

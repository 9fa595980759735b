"""What reaches the adapters from outside and is not what it should be."""

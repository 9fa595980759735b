"""Taking a turn back, and putting it back again."""

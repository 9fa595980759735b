"""What every feature does to a session: queue, stop, ask, post, and read its history."""

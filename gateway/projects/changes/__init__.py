"""Snapshots, and what they say has changed: in a turn, or since the merge base."""

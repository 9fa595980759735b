"""Gitea as a forge."""

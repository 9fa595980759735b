"""Advice that names a command works when it is followed."""

"""Moved to the toolkit."""

from gateway.toolkit.local_files import explain

__all__ = ["explain"]

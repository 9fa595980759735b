"""Keeping OpenClaw's configuration in agreement with the project list: text in, text out."""

from bindings.openclaw.plan import TOKEN_VARIABLE
from bindings.openclaw.syncing import SyncResult, additions, drift, sync

__all__ = ["TOKEN_VARIABLE", "SyncResult", "additions", "drift", "sync"]

"""Keeping OpenClaw's configuration in agreement with the project list: text in, text out."""

from bindings.openclaw.plan import TOKEN_VARIABLE
from bindings.openclaw.routes import Wanted
from bindings.openclaw.syncing import SyncResult, additions, is_bound, keep_up, sync

__all__ = ["TOKEN_VARIABLE", "SyncResult", "Wanted", "additions", "is_bound", "keep_up", "sync"]

"""The folder that belongs to one gateway: its lock, and the name under which it holds leases."""

import asyncio
import fcntl
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gateway.contracts.api import ADDRESS_FILE, TOKEN_FILE
from gateway.contracts.errors import Refused
from gateway.toolkit.daemons import Daemon

_LOCK = "gateway.lock"
SECONDS_TO_COME_BACK = 5
"""Limit (operations, seconds): How long `state_dir` can be missing before the gateway exits."""


class InUse(Refused):
    pass


@contextmanager
def claim(state_dir: Path) -> Iterator[str]:
    """Lock the folder and yield this gateway's name, which stays the same across restarts."""
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state_dir / _LOCK).open("a+", errors="replace")  # any lasting name will do
    except OSError as error:
        advice = "Set state_dir to a folder of your own."
        raise Refused(f"Cannot use {error.filename}: {error.strerror}. {advice}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            advice = "Join it with `patchbay chat`, end it with `patchbay stop`, or give this one its own state_dir."
            raise InUse(f"A gateway is already running in {state_dir}. {advice}") from None
        lock.seek(0)
        if not (name := lock.read().strip()):
            lock.write(name := secrets.token_hex(8))
            lock.flush()
        (state_dir / ADDRESS_FILE).unlink(missing_ok=True)
        require_intact(state_dir)
        try:
            yield name
        finally:
            with suppress(OSError):
                if os.path.samestat(os.fstat(lock.fileno()), (state_dir / _LOCK).stat()):  # else it is another's by now
                    (state_dir / ADDRESS_FILE).unlink()


def gateway_in(state_dir: Path) -> Daemon:
    return Daemon(state_dir, "gateway")


async def until_removed(state_dir: Path) -> None:
    """Returns once the folder has been gone, or been another, for so long that it is not about to be put back."""
    lock, missed = state_dir / _LOCK, 0
    ours = lock.stat()
    while missed < SECONDS_TO_COME_BACK:
        await asyncio.sleep(1)
        try:
            missed = 0 if os.path.samestat(lock.stat(), ours) else missed + 1
        except OSError:
            missed += 1


def require_intact(state_dir: Path) -> None:
    """The files through which commands reach the gateway must fit in an HTTP request."""
    for path in (state_dir / TOKEN_FILE, state_dir / ADDRESS_FILE):
        with suppress(FileNotFoundError, NotADirectoryError):
            if not re.fullmatch(rb"[ -~]*", path.read_bytes().strip()):
                raise Refused(f"{path} is damaged. Delete it and restart Patchbay, which then writes a new one.")

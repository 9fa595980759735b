"""Running a child process, and ending it for certain. One that outlives the gateway is a `Daemon`."""

import asyncio
import os
import signal
import subprocess
from asyncio.subprocess import Process, SubprocessStreamProtocol
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any

import psutil

from gateway.toolkit.tasks import wait_for

Arguments = Sequence[str | Path]
TO_REACH_OUT = ("SSL_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
"""For `bare_environment`, if the child uses the network."""
_TO_RUN = ("PATH", "HOME", "LANG", "LC_", "TMPDIR", "PYTHON", "LD_", "DYLD_")


@dataclass(frozen=True)
class Finished:
    code: int
    """Negative if a signal ended it."""
    stdout: bytes
    stderr: bytes

    @property
    def output(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def errors(self) -> str:
        return self.stderr.decode(errors="replace")


class _Protocol(SubprocessStreamProtocol):
    """Tells of the exit itself. `Process.wait` also waits for the pipes, which a grandchild can hold open."""

    def __init__(self) -> None:
        super().__init__(limit=1 << 16, loop=asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class Child(Process):
    """Leads a process group, so that what it starts ends with it. Whoever starts one must `end` it."""

    def __init__(self, transport: asyncio.SubprocessTransport, protocol: _Protocol) -> None:
        super().__init__(transport, protocol, asyncio.get_running_loop())
        self._pipes, self._exited = transport, protocol.exited

    async def end(self, patience: float = 0, *, ask: bool = False) -> None:
        """Kill its group, once it has exited or `patience` seconds have passed. `ask` sends SIGTERM first."""
        try:
            if ask:
                self._signal_group(signal.SIGTERM)
            await wait_for(self._exited, patience)
        finally:
            self._signal_group(signal.SIGKILL)
            try:
                await self._exited.wait()
            finally:
                self._pipes.close()

    def _signal_group(self, number: int) -> None:
        if self._exited.is_set() and psutil.pid_exists(self.pid):
            return  # its group has ended too, or the number could not have passed to another process
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
            os.killpg(self.pid, number)


def bare_environment(*also: str) -> dict[str, str]:
    """None of our secrets: what Python needs, and the variables that start with one of `also`, in either case."""
    return {name: value for name, value in os.environ.items() if name.upper().startswith((*_TO_RUN, *also))}


async def start(command: Arguments, **options: Any) -> Child:
    """`options` are Popen's, but each stream is a pipe unless given. Raises OSError if it cannot be run."""
    loop = asyncio.get_running_loop()
    return Child(*await loop.subprocess_exec(_Protocol, *map(str, command), start_new_session=True, **options))


async def run(
    command: Arguments,
    *,
    within: float | None,
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    input: bytes = b"",
) -> Finished:
    """Raises TimeoutError after `within` seconds, and another OSError if it cannot be run.

    When time is up, or the caller is cancelled, its whole group is killed first.
    """
    child = await start(command, cwd=cwd, env=env, stdin=PIPE if input else DEVNULL)
    try:
        async with asyncio.timeout(within):
            printed = await child.communicate(input or None)
    except BaseException:
        await child.end()
        raise
    return Finished(await child.wait(), *printed)


def run_in_foreground(
    command: Arguments, *, env: Mapping[str, str], within: float | None = None, merged: bool = False
) -> Finished:
    """Blocks, and raises as `run` does. `merged` puts its errors among its output.

    It stays in our own group, where Ctrl-C reaches it and sudo remembers the terminal's password.
    """
    try:
        ran = subprocess.run(
            command, env=env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT if merged else PIPE, timeout=within
        )
    except subprocess.TimeoutExpired as error:
        raise TimeoutError(str(error)) from None
    return Finished(ran.returncode, ran.stdout, ran.stderr or b"")

"""The workspace on this machine. Git's hooks and settings are the agent's to write, so all runs in its sandbox."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import STDOUT

import psutil

from gateway.contracts.errors import Refused
from gateway.toolkit import children
from gateway.toolkit.markdown import code
from gateway.toolkit.sandbox import Sandbox
from gateway.toolkit.shell_workspace import START_SHELL, TIME_TO_END, Shell, ShellWorkspace

_OWN_PROCESSES = 3
"""Below the sandbox's first: two of bubblewrap's, and the shell."""


class NoSuchFolder(Refused):
    def __init__(self, folder: str) -> None:
        super().__init__(f"The agent has no folder {code(folder)}. An owner can choose another with `!new FOLDER`.")


def local_folder(folder: str) -> str:
    try:
        path = Path(folder).expanduser().resolve()
        if path.is_dir():
            return str(path)
    except (OSError, RuntimeError, ValueError):
        pass
    raise NoSuchFolder(folder)


class LocalWorkspace(ShellWorkspace):
    is_local = True

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    @asynccontextmanager
    async def open_shell(self, folder: str) -> AsyncIterator[Shell]:
        command = await self._sandbox.around(["/bin/sh", "-c", START_SHELL])
        child = await children.start(command, cwd="/", env=self._sandbox.environment(os.environ), stderr=STDOUT)
        input, output = child.stdin, child.stdout
        assert input and output

        async def write(text: str) -> None:
            input.write(text.encode(errors="surrogateescape"))
            with suppress(ConnectionError):  # its last words are yet to be read
                await input.drain()

        async def printed() -> AsyncIterator[bytes]:
            while chunk := await output.read(1 << 16):
                yield chunk

        def has_background_work() -> bool:
            with suppress(psutil.Error):
                return len(psutil.Process(child.pid).children(recursive=True)) > _OWN_PROCESSES
            return False

        try:
            yield Shell(write, printed(), has_background_work)
        finally:
            input.close()  # as happens if we are killed: the shell ends its scripts, and then itself
            await child.end(TIME_TO_END)

    async def glance(self, folder: str, path: str) -> str:
        with suppress(OSError):
            if (file := Path(folder, path).stat()).st_size:  # noqa: ASYNC240
                return f"{file.st_ino} {file.st_size} {file.st_ctime_ns}"
        return ""

"""Whether a server is new enough. OpenCode is judged by its version, and a fork, which has its own, by a trial."""

import posixpath
import re
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from adapters.opencode.programs import OLDEST, OPENCODE, TESTED
from adapters.opencode.runtime import Runtime
from gateway.contracts.errors import PatchbayError, Refused
from gateway.toolkit.markdown import code, plain

Send = Callable[[str, str, str, dict[str, Any] | None], Awaitable[httpx.Response]]
"""Takes the method, the path, the folder and the body."""
NO_PARENT = "ses_patchbay_operations"
"""There is no such session, but lists leave out a session that names a parent."""


class TooOld(Refused):
    pass


@dataclass(frozen=True)
class Build:
    version: str
    fork: str = ""
    """Its name, if it is one."""
    is_fit: bool = True

    @property
    def label(self) -> str:
        return plain(f"{self.fork.capitalize() or 'OpenCode'} {self.version}", 80)


def numbers(version: str) -> tuple[int, ...]:
    """None for a build that is no release, such as `local` or `0.0.0-dev-1`."""
    found = re.match(r"v?(?!0\.0\.0)(\d{1,9})\.(\d{1,9})\.(\d{1,9})", version)
    return tuple(map(int, found.groups())) if found else ()


async def examine(version: str, runtime: Runtime, send: Send) -> Build:
    release = numbers(version)
    if not runtime.may_be_a_fork and release >= numbers(OLDEST) and release[0] == numbers(TESTED)[0]:
        return Build(version)
    folder = f"/tmp/patchbay-trial-{secrets.token_hex(4)}"  # it need not exist, and is not made
    try:
        paths = (await send("GET", "/path", folder, None)).json()
        name = posixpath.basename(str(paths.get("config") or "opencode"))  # each names its settings after itself
        build = Build(version, fork="" if name == "opencode" else name)
        if not build.fork and release and release < numbers(OLDEST):
            return Build(version, is_fit=False)
        return Build(version, build.fork, await _keeps_sessions_as_told(folder, send))
    finally:
        with suppress(PatchbayError):
            await send("POST", "/instance/dispose", folder, None)


async def _keeps_sessions_as_told(folder: str, send: Send) -> bool:
    """In the folder that we name, and with the metadata by which a session is found again after a crash."""
    metadata = {"patchbay-trial": True}
    body = {"title": "Patchbay trial", "parentID": NO_PARENT, "metadata": metadata}
    session = (await send("POST", "/session", folder, body)).json()
    await send("DELETE", f"/session/{session['id']}", folder, None)
    return session.get("metadata") == metadata and str(session.get("directory")).endswith(folder)


def refusal(build: Build, runtime: Runtime) -> TooOld:
    needs = f"a fork of OpenCode {OLDEST} or newer" if build.fork else f"{OLDEST} or newer"
    how = "" if build.fork else f" with {code(f'npm install -g {OPENCODE.npm}')}"
    then = "run `patchbay stop`, and start Patchbay again" if runtime.is_local else "and restart it"
    return TooOld(f"{build.label} is too old: Patchbay needs {needs}. An owner should upgrade it{how}, {then}.")

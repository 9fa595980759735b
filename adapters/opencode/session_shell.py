"""Running each script in a throwaway session of OpenCode's. It takes only HTTP, but about 100 ms a script."""

import asyncio
import base64
import math
import re
import secrets
import shlex
import time
from contextlib import suppress
from dataclasses import dataclass

from adapters.opencode.client import Client
from adapters.opencode.versions import NO_PARENT
from gateway.contracts.errors import PatchbayError, Uncertain
from gateway.contracts.workspace import Ran, Script
from gateway.toolkit.shell_jobs import Job, functions, out_of_time, pack, shell_failed

CHUNK = 45_000
"""A command of 100 KB still passes, and it is encoded once more on its way."""
PIECE = 500_000
"""A longer answer is fetched in pieces, since the time that OpenCode takes grows with the square of its length."""
TITLE, OPERATION = "Patchbay operation", "patchbay-operation"
# This is a login shell already. Commands outlive a killed gateway or OpenCode, so it too stops the script at its time
# limit, or once nobody reads. The answer comes in one piece, since OpenCode sends all output again whenever it grows.
_ONE_JOB = """
PATH_BEFORE_LOGIN=$(tr '\\0' '\\n' 2>/dev/null <"/proc/$SERVER_PID/environ" | sed -n 's/^PATH=//p')
{functions}
answer=$(mktemp) left={seconds}
exec 3>&1 >"$answer" 4<"$answer" && rm "$answer"
{job.start}supervisor=$!
(trap '' PIPE; while [ $((left -= 1)) -ge 0 ] && sleep 1 3>&- && echo >&3; do :; done; {job.stop}) 2>/dev/null &
wait "$supervisor"; kill $! 2>/dev/null; echo >&3
cat <&4 >"$at.answer" && size=$(($(wc -c <"$at.answer")))
if [ "$size" -le {piece} ]; then cat "$at.answer" >&3; rm "$at.answer"; exit; fi
find "$files" -name '*.answer' -mmin +60 -exec rm -f {{}} +
echo "{job.id} kept $size $at.answer" >&3
"""


@dataclass(frozen=True)
class _Session:
    id: str
    folder: str
    """Every call names it, since a server may otherwise take its own."""


class SessionShell:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._running: set[_Session] = set()

    async def run(self, folder: str, script: Script) -> Ran:
        job = Job(name := secrets.token_hex(8), folder, script, await pack(script.input))
        source = _ONE_JOB.format(functions=functions(name), job=job, piece=PIECE, seconds=math.ceil(script.seconds) + 1)
        await self._discard_leftovers(folder)
        body = {"title": TITLE, "parentID": NO_PARENT, "metadata": {OPERATION: {"until": time.time() + script.seconds}}}
        created = await self._client.call("POST", "/session", folder, body)
        session, printed = _Session(created.json()["id"], folder), ""
        self._running.add(session)
        try:
            async with asyncio.timeout(script.seconds):
                packed = await self._upload(session, source)
                printed = await self._shell(session, f"{packed} | base64 -d | gzip -d | sh")
                if kept := re.search(rf"^{job.id} kept (\d+) (.+)", printed, re.MULTILINE):
                    printed = await self._download(session, shlex.quote(kept[2]), int(kept[1]))
        except TimeoutError:
            raise out_of_time(script) from None
        finally:
            await self._discard(session, is_running=not printed)
        if any(map(job.take, printed.split("\n"))):
            return job.result()
        if "aborted" in printed:
            raise Uncertain("The operation was cut off in OpenCode.")
        raise shell_failed(printed[-300:])

    async def close(self) -> None:
        for session in list(self._running):
            with suppress(PatchbayError):
                await self._client.call("POST", f"/session/{session.id}/abort", session.folder, patience=10)

    async def _upload(self, session: _Session, source: str) -> str:
        """A command that prints it, packed."""
        if len(packed := await pack(source.encode())) <= CHUNK:
            return f"echo {packed}"
        file = shlex.quote((await self._shell(session, "mktemp")).strip().rpartition("\n")[2])
        for start in range(0, len(packed), CHUNK):
            await self._shell(session, f"printf %s {packed[start : start + CHUNK]} >>{file}")
        return f"{{ cat {file}; rm -f {file}; }}"

    async def _download(self, session: _Session, file: str, size: int) -> str:
        pieces = []
        for start in range(1, size + 1, PIECE):
            printed = await self._shell(session, f"printf '<'; tail -c +{start} {file} | head -c {PIECE}; printf '>'")
            pieces.append(printed.rpartition("<")[2].partition(">")[0])  # a login profile can print around it
        await self._shell(session, f"rm -f {file}")
        return "".join(pieces)

    async def _shell(self, session: _Session, source: str) -> str:
        # OpenCode evaluates a command twice, so quoting cannot protect it. Base64 has nothing to evaluate.
        # The server is the shell's parent. Its own variable for that has another name in each fork.
        command = f"echo {base64.b64encode(source.encode()).decode()} | base64 -d | SERVER_PID=$PPID sh"
        body = {"agent": "build", "command": command}
        response = await self._client.call("POST", f"/session/{session.id}/shell", session.folder, body, patience=None)
        return str(response.json()["parts"][-1]["state"].get("output", ""))

    async def _discard_leftovers(self, folder: str) -> None:
        for session in await self._client.get("/session", folder, search=TITLE):
            if (session.get("metadata") or {}).get(OPERATION, {}).get("until", math.inf) < time.time():
                await self._discard(_Session(session["id"], folder), is_running=True)

    async def _discard(self, session: _Session, *, is_running: bool) -> None:
        self._running.discard(session)
        with suppress(PatchbayError):  # else a later operation clears it away
            if is_running:
                await self._client.call("POST", f"/session/{session.id}/abort", session.folder, patience=10)
            await self._client.call("DELETE", f"/session/{session.id}", session.folder, patience=10)

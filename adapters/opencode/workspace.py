"""Running scripts on OpenCode's side, each in a throwaway child session."""

import asyncio
import base64
import gzip
import re
import shlex
import time
from contextlib import suppress

from adapters.opencode.client import Client, Json
from adapters.opencode.wire import OPERATION
from bindings.ids import derive_id
from bindings.sessions import Session
from gateway.contracts.errors import PatchbayError, Refused, Uncertain
from gateway.contracts.workspace import Ran, Script, Workspace
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import duration

CHUNK = 45_000
"""A command of 100 KB still passes, and input is encoded once more on its way."""
_RESULT = re.compile(r"patchbay-result (\d+) (\S*) (\S*) end")
# This is a login shell, and on Linux /etc/profile replaces the PATH that the agent's own commands have.
# The output is printed at once and packed, because OpenCode sends all of it again each time that it grows.
# Commands outlive an OpenCode that is killed, and would race with their repeat. So once a dot can no longer be printed,
# the watchdog ends the process group that OpenCode made for this command's shell, our parent.
_WRAPPER = """{{
PATH=$(tr '\\0' '\\n' 2>/dev/null <"/proc/$OPENCODE_PID/environ" | sed -n 's/^PATH=\\(.*\\)/\\1:/p')$PATH
PATH=${{PATH_BEFORE_LOGIN:+$PATH_BEFORE_LOGIN:}}$PATH
kept=$(mktemp -d) || exit
(
trap '' PIPE
while sleep 1 >/dev/null && printf .; do :; done
trap '' TERM
kill -TERM "-$PPID"; sleep 1; rm -rf "$kept"; kill -KILL "-$PPID"
) 2>/dev/null &
watchdog=$!
trap 'kill "$watchdog" 2>/dev/null; rm -rf "$kept"' EXIT
trap 'exit 143' TERM
{input} | base64 -d | gzip -d >"$kept/in" || exit
(
set -- {arguments}
{source}
) <"$kept/in" >"$kept/out" 2>"$kept/errors"
code=$?
kill "$watchdog"
pack() {{ gzip | base64 | tr -d '\\n'; }}
printf 'patchbay-result %s %s %s end' "$code" "$(pack <"$kept/out")" "$(tail -c 4000 "$kept/errors" | pack)"
}}"""


class OpenCodeWorkspace(Workspace):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def run(self, under: Session, script: Script) -> Ran:
        if any("\0" in argument for argument in script.arguments):
            raise Refused("A name or path holds a NUL character. Type it again.")
        await self._end_leftovers(under, script.lane)
        details = {OPERATION: {"lane": script.lane, "until": time.time() + script.seconds}}
        body = {"title": "Patchbay operation", "parentID": under.remote_id, "metadata": details}
        child = (await self._client.call("POST", "/session", under.folder, body)).json()["id"]
        printed = ""
        try:
            async with asyncio.timeout(script.seconds):
                arguments, input = shlex.join(script.arguments), await self._input(child, script.input)
                printed = await self._shell(
                    child, _WRAPPER.format(input=input, arguments=arguments, source=script.source)
                )
        except TimeoutError:
            raise Refused(f"That was stopped at its time limit of {duration(script.seconds)}. Try again.") from None
        finally:
            with suppress(PatchbayError):  # else a later operation clears it away
                await self._discard(child, running=not printed)
        if result := _RESULT.search(printed):
            return Ran(int(result[1]), _unpack(result[2]), _unpack(result[3]).decode(errors="replace"))
        if "aborted" in printed:
            raise Uncertain("The operation was cut off in OpenCode.")
        raise Refused(f"OpenCode's shell failed: {code(printed[-300:], 300)}. It needs sh, base64, gzip and git.")

    async def glance(self, folder: str, path: str) -> str:
        content = (await self._client.get("/file/content", folder, path=path))["content"]
        return content and derive_id(content)

    async def _input(self, child: str, content: bytes) -> str:
        """A command that prints it, packed."""
        packed = base64.b64encode(await asyncio.to_thread(gzip.compress, content)).decode()
        if len(packed) <= CHUNK:
            return f"echo {packed}"
        file = shlex.quote((await self._shell(child, "mktemp")).strip().rpartition("\n")[2])
        for start in range(0, len(packed), CHUNK):
            await self._shell(child, f"printf %s {packed[start : start + CHUNK]} >>{file}")
        return f"{{ cat {file}; rm -f {file}; }}"

    async def _shell(self, child: str, source: str) -> str:
        # OpenCode evaluates a command twice, so quoting cannot protect it. Base64 has nothing to evaluate.
        body = {"agent": "build", "command": f"echo {base64.b64encode(source.encode()).decode()} | base64 -d | sh"}
        response = await self._client.call("POST", f"/session/{child}/shell", body=body, patience=None)
        return str(response.json()["parts"][-1]["state"].get("output", ""))

    async def _end_leftovers(self, under: Session, lane: str) -> None:
        children: list[Json] = await self._client.get(f"/session/{under.remote_id}/children", under.folder)
        for child in children:
            operation = (child.get("metadata") or {}).get(OPERATION)
            if operation and ((lane and operation["lane"] == lane) or operation["until"] < time.time()):
                with suppress(Refused):
                    await self._discard(child["id"])

    async def _discard(self, child: str, *, running: bool = True) -> None:
        if running:
            await self._client.call("POST", f"/session/{child}/abort", patience=10)
        await self._client.call("DELETE", f"/session/{child}", patience=10)


def _unpack(packed: str) -> bytes:
    return gzip.decompress(base64.b64decode(packed))

"""One `[acp.NAME]`: starting its program in the sandbox, and saying what went wrong with it."""

import os
import secrets
import shlex
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from adapters.acp import known, troubles
from adapters.acp.abilities import Abilities
from adapters.acp.line import Closed, Line
from adapters.acp.rpc import LOGIN_NEEDED, Json, Rejected
from adapters.acp.settings import AgentSettings
from adapters.acp.tape import HELLO, Tape
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.sandbox import Sandbox

PATIENCE = 120
"""Seconds for each step of a start. `npx` may have the agent to download, and a long session is slow to load."""
TIME_TO_LOG_IN = 15
_TRY_AGAIN = "Send it again, or start afresh with `!new`."
_CLIENT = {
    # It gets no files and no terminal from us, so all that it does happens inside its sandbox.
    "clientCapabilities": {"elicitation": {"form": {}}, "session": {"notices": {}}, "auth": {"terminal": True}},
    "protocolVersion": 1,
}


class Program:
    def __init__(self, name: str, settings: AgentSettings, sandbox: Sandbox, files: Path) -> None:
        """Its processes keep their files in the folder `files`."""
        self.name, self.settings, self.sandbox, self.files = name, settings, sandbox, files
        program, *arguments = shlex.split(settings.command)
        self._words = [os.path.expanduser(program), *arguments]  # noqa: PTH111 - never raises
        self.known = known.by_command(self._words)
        self.label = next((each.label for each in known.KNOWN if each.name == name), name)
        self.section = f"`[acp.{name}]`"

    @property
    def missing(self) -> str:
        """Markdown: that it is not installed, and what to do. Empty if it is."""
        if self._find():
            return ""
        how = f"Run `npm install -g {self.known.package}`" if self.known else "Install it"
        return f"{self.label} is not installed: there is no {code(self._words[0])}. {how}, or correct {self.section}."

    def new_line(self, session: str) -> Line:
        name = f"{self.name}-{session}-{secrets.token_hex(4)}"
        return Line(self.files / name, Tape(name))

    async def start(self, line: Line, folder: str) -> None:
        """Up to its answer to `initialize`."""
        if not (found := self._find()):
            raise Refused(self.missing)
        command = await self.sandbox.around([os.path.abspath(found), *self._words[1:]])  # noqa: PTH100, ASYNC240
        await line.start(command, self.sandbox.environment(os.environ) | self.settings.env, folder)
        client = {"name": "patchbay", "version": version("patchbay")}
        await line.call("initialize", _CLIENT | {"clientInfo": client}, within=PATIENCE, id=HELLO)

    async def open(self, line: Line, method: str, params: Json) -> Json:
        """A call that makes or loads a session."""
        try:
            return await line.call(method, params, within=PATIENCE)
        except Rejected as rejection:
            if rejection.error.get("code") != LOGIN_NEEDED or not (login := line.tape.abilities.own_login):
                raise
            with suppress(Rejected, TimeoutError):  # the next call says that it is still missing
                await line.call("authenticate", {"methodId": login}, within=TIME_TO_LOG_IN)
        return await line.call(method, params, within=PATIENCE)

    @asynccontextmanager
    async def explaining(self, line: Line, what: str = "start", advice: str = _TRY_AGAIN) -> AsyncIterator[None]:
        """A process that could not do it is ended, and the reason raised as Refused."""
        try:
            yield
        except Rejected as rejection:
            await line.end()
            raise Refused(self.explain(rejection.error, line.tape.abilities, f"could not {what}", advice)) from None
        except (Closed, TimeoutError) as error:
            await line.end()
            said = f": {code(words, 1000)}" if (words := line.last_words()) else ""
            how = "gave no answer" if isinstance(error, TimeoutError) else "ended"
            advice = f"Check that {code(self.settings.command)} runs, and that it speaks ACP."
            raise Refused(f"{self.label} {how} when it should {what}{said}. {advice}") from None

    def explain(self, error: Json, abilities: Abilities, what: str = "failed", advice: str = _TRY_AGAIN) -> str:
        if troubles.is_about_the_login(error):
            return self.login_advice(abilities)
        return f"{self.label} {what}: {plain(troubles.cause_of(error), 1000)}. {advice}"

    def login_command(self, abilities: Abilities, arguments: list[str] | None) -> str:
        """For a terminal: with the arguments that it names, or else as far as we know it."""
        if arguments is not None:
            return shlex.join([*self._words, *arguments])
        return familiar.login if (familiar := abilities.known or self.known) else ""

    def login_advice(self, abilities: Abilities) -> str:
        command = self.login_command(abilities, abilities.login_arguments)
        how = f"Run {code(command, 400)}" if command else "Log in to it"
        key = f", or correct the key in {self.section}" if self.settings.env else ""
        return f"{self.label}'s login has expired or is missing. {how} on the gateway's machine{key}, then try again."

    def _find(self) -> str | None:
        return shutil.which(self._words[0], path=self.settings.env.get("PATH"))

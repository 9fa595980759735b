"""Logging an ACP agent in. The protocol has it do that by itself, or name a command for a terminal.

It has no place for a key. Some agents take one in an extension of theirs, but all that we send them is kept on a tape.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

from adapters.acp.abilities import Abilities
from adapters.acp.catalog import trial
from adapters.acp.checks import try_login
from adapters.acp.line import Line
from adapters.acp.program import Program
from adapters.acp.rpc import Json
from gateway.contracts.errors import Refused
from gateway.contracts.login import TIME_IN_THE_BROWSER, Login, LoginMethod, LoginState, LoginStep, judged
from gateway.toolkit.markdown import plain

_ITS_OWN_COMMAND = {"id": "", "name": "Its own login, in a terminal", "type": "terminal"}


class AcpLogin(Login):
    def __init__(self, program: Program) -> None:
        self._program = program
        self._abilities: Abilities | None = None

    async def check(self, folder: str) -> LoginState:
        with TemporaryDirectory() as empty:  # its prompt cannot be kept from tools
            try:
                async with trial(self._program, empty) as line:
                    return judged([await try_login(self._program, line)])
            except Refused as error:
                is_missing = str(error) == self._program.login_advice(await self._able(folder))
                return LoginState(state="missing" if is_missing else "unknown", text=str(error))

    async def methods(self, folder: str) -> list[LoginMethod]:
        ways = (await self._ways(folder)).values()
        return [LoginMethod(id=way["id"], provider=self._program.label, label=way["name"]) for way in ways]

    async def begin(self, folder: str, method: LoginMethod, answers: Mapping[str, str], key: str) -> LoginStep:
        program, way = self._program, (await self._ways(folder))[method.id]
        if way.get("type") == "terminal":
            command = program.login_command(await self._able(folder), way.get("args") or [] if method.id else None)
            text = f"{program.label} logs in only in a terminal. Run this on the gateway's machine:"
            return LoginStep(then="check", text=text, command=command)
        if way.get("type", "agent") != "agent" or {"api-key", "gateway"} & set(way.get("_meta") or ()):
            about = f"{plain(way.get('description') or way['name'], 200).rstrip('.')}."
            advice = f"Put that into `env` of {program.section}, in the settings, and restart Patchbay."
            return LoginStep(then="check", text=f"{about} {program.label} reads it from its variables. {advice}")
        return LoginStep(text=f"{program.label} logs in by itself, and may open a browser on the gateway's machine.")

    async def finish(self, folder: str, method: LoginMethod, code: str) -> LoginState:
        try:
            async with (
                asyncio.timeout(TIME_IN_THE_BROWSER),
                self._started(folder) as line,
                self._program.explaining(line, "log in", "Choose another way."),
            ):
                await line.call("authenticate", {"methodId": method.id}, within=2 * TIME_IN_THE_BROWSER)
        except TimeoutError:
            raise Refused(f"{self._program.label}'s login was not finished in time. Choose another way.") from None
        return await self.check(folder)

    async def _ways(self, folder: str) -> dict[str, Json]:
        abilities = await self._able(folder)
        has_unnamed_command = abilities.login_arguments is None and self._program.login_command(abilities, None)
        return {way["id"]: way for way in [*abilities.logins, *([_ITS_OWN_COMMAND] if has_unnamed_command else [])]}

    async def _able(self, folder: str) -> Abilities:
        if not self._abilities:
            async with self._started(folder) as line:
                self._abilities = line.tape.abilities
        return self._abilities

    @asynccontextmanager
    async def _started(self, folder: str) -> AsyncIterator[Line]:
        line = self._program.new_line("")
        try:
            async with self._program.explaining(line):
                await self._program.start(line, folder)
            yield line
        finally:
            await line.discard()

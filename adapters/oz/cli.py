"""The `oz` binary: where it is, what it may see, and its listings."""

import os
import re
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from adapters.oz import advice, wire
from adapters.oz.settings import OzSettings
from gateway.contracts.errors import Refused
from gateway.toolkit import children
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.programs import find_program
from gateway.toolkit.sandbox import Sandbox
from gateway.toolkit.wording import duration

T = TypeVar("T")
LONGEST_LISTING = 25
# What is let in is listed, since a run may print its environment, and a secret can have any name.
_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_\w+|XDG_\w+|DISPLAY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK"
    r"|SSL_CERT_(?:FILE|DIR)|(?i:(?:https?|no)_proxy)"
)


class Cli:
    def __init__(self, settings: OzSettings, sandbox: Sandbox) -> None:
        self._settings, self._sandbox = settings, sandbox

    def find(self) -> str | None:
        found = find_program(self._settings.command)
        return found and str(Path(found).absolute())

    def require(self) -> str:
        if program := self.find():
            return program
        raise Refused(advice.not_found(self._settings.command))

    async def command(self, *words: str) -> list[str]:
        return await self._sandbox.around([self.require(), *words])

    def environment(self) -> dict[str, str]:
        wanted = (name for name in os.environ if name in self._settings.pass_env or _HARMLESS.fullmatch(name))
        return self._sandbox.environment({name: os.environ[name] for name in wanted})

    async def profiles(self) -> list[wire.Profile]:
        return await self._list(list[wire.Profile], "agent", "profile", "list")

    async def mcp_servers(self) -> list[wire.McpServer]:
        return await self._list(list[wire.McpServer], "mcp", "list")

    async def integrations(self) -> list[wire.Integration]:
        return await self._list(list[wire.Integration], "integration", "list")

    async def _list(self, shape: type[T], *words: str) -> T:
        output = await self._output_of(*words)
        try:
            return TypeAdapter(shape).validate_json("[]" if re.fullmatch(wire.EMPTY_LISTING, output) else output)
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"])) or "the output"
            what = f"at {code(field)}: {plain(problem['msg'])}"
            raise Refused(advice.unparsable(" ".join(["oz", *words]), what)) from None

    async def _output_of(self, *words: str) -> str:
        command = await self.command(*words, "--output-format", "json")
        patience = min(LONGEST_LISTING, self._settings.stall_after)
        try:
            ran = await children.run(command, env=self.environment(), within=patience)
        except TimeoutError:
            raise Refused(f"The Oz CLI did not answer in {duration(patience)}. Try again shortly.") from None
        except OSError as error:
            raise Refused(f"Cannot run {code(self.require())}: {error.strerror}. Check `[oz] command`.") from error
        output, errors = ran.output.strip(), ran.errors.strip()
        if ran.code or (errors and not output):
            raise Refused(advice.cli_failure(ran.code, errors or output))
        return output

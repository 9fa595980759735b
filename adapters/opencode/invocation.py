"""How Patchbay runs OpenCode: the command, its environment, and what is added to the person's configuration."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from adapters.opencode.programs import OPENCODE, RIPGREP
from adapters.opencode.settings import OpenCodeSettings
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.toolkit import children
from gateway.toolkit.files import write_private
from gateway.toolkit.markdown import code
from gateway.toolkit.programs import require
from gateway.toolkit.sandbox import Sandbox

START_TIME = 60


def prefix_of(settings: OpenCodeSettings) -> str:
    return settings.env_prefix.upper().rstrip("_")


class Invocation:
    def __init__(self, settings: OpenCodeSettings, general: Settings, sandbox: Sandbox) -> None:
        self._sandbox, self.prefix = sandbox, prefix_of(settings)
        self._program = shlex.split(settings.command) or [str(require(OPENCODE))]
        self.environment = sandbox.environment(os.environ)
        path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(require(RIPGREP).parent)])
        self.environment |= {"PATH": path, f"{self.prefix}_DISABLE_AUTOUPDATE": "1"}
        if general.assistant.enabled and general.assistant.search:  # else most providers' models get none
            self.environment.setdefault(f"{self.prefix}_ENABLE_EXA", "1")

    async def command(self, *words: str, shown: tuple[Path, ...] = ()) -> list[str]:
        if not shutil.which(self._program[0], path=self.environment["PATH"]):
            raise Refused(f"Cannot run {code(self._program[0])}: there is no such program. Check `[opencode] command`.")
        return await self._sandbox.around([*self._program, *words], shown)

    async def add_configuration(self, file: Path) -> None:
        """As that file where we can, because a file ranks below a repository's own rules."""
        write_private(file, "{}")
        additions: dict[str, Any] = {"plugin": [Path(__file__).with_name("hide_password.js").as_uri()]}
        if not _has_shell_rule(await self._own_configuration(beside=file)):
            additions["permission"] = {"bash": "ask"}  # here, since sub-agents ignore a session's rules
        if f"{self.prefix}_CONFIG" not in self.environment:
            write_private(file, json.dumps(additions))
            self.environment[f"{self.prefix}_CONFIG"] = str(file)
            return
        inline = json.loads(self.environment.get(f"{self.prefix}_CONFIG_CONTENT") or "{}")
        additions["plugin"] += inline.get("plugin", [])
        additions["permission"] = inline.get("permission", {}) | additions.get("permission", {})
        self.environment[f"{self.prefix}_CONFIG_CONTENT"] = json.dumps(inline | additions)

    async def _own_configuration(self, beside: Path) -> dict[str, Any]:
        """The person's configuration, merged by OpenCode itself."""
        command, name = await self.command("debug", "config", shown=(beside,)), code(self._program[0])
        try:
            ran = await children.run(command, env=self.environment, cwd=beside.parent, within=START_TIME)
        except TimeoutError:
            raise Refused(f"OpenCode did not start within {START_TIME} seconds. Send your prompt again.") from None
        except OSError as error:
            raise Refused(f"Cannot run {name}: {error.strerror}. Check `[opencode] command`.") from error
        try:
            return dict(json.loads(ran.stdout))
        except ValueError:
            cause = re.sub(r"\x1b\[[0-9;]*m", "", ran.errors)
            if not cause.strip():
                raise Refused(f"{name} does not answer like OpenCode. Check `[opencode] command`.") from None
            if cause.startswith("bwrap: "):
                raise Refused(
                    f"OpenCode did not start in its sandbox: {code(cause, 400)}. Run `patchbay doctor`."
                ) from None
            raise Refused(
                f"OpenCode cannot read its configuration: {code(cause, 400)}. Mend it, then try again."
            ) from None


def _has_shell_rule(configuration: dict[str, Any]) -> bool:
    rules = configuration.get("permission") or {}
    return isinstance(rules, str) or "bash" in rules or "*" in rules or "bash" in configuration.get("tools", {})

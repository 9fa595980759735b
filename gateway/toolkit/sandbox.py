"""The sandbox around every agent that Patchbay starts. Give `around` the command, and `environment` the variables."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import structlog

from bindings.ids import derive_id
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.api import TOKEN_FILE
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.people import Person
from gateway.contracts.requests import Ask, Decision
from gateway.contracts.settings import Settings, user_folder
from gateway.toolkit import children, sandbox_launcher
from gateway.toolkit.markdown import code
from gateway.toolkit.programs import BUBBLEWRAP, find, programs_folder
from gateway.toolkit.sandbox_layout import NAMESPACES, Layout, files_to_copy, persons_folders

log = structlog.get_logger()

WAIVER_FILE = "unsandboxed"
"""In `state_dir`, once an owner has agreed to agents without a sandbox."""
RISK = "An agent can then read Patchbay's settings, chat tokens and stored messages"
_OURS = ("PATCHBAY_", "SLACK_", "WHATSAPP_")
_UNMISTAKABLE = 16  # a shorter secret may be part of a path by chance
_EXCLUDE = r"""
for file; do
  cd "${file%/*}/" && name=$(git ls-files -z --others --exclude-standard --full-name -- ":(literal)$file") || continue
  [ -n "$name" ] && exclude=$(git rev-parse --git-path info/exclude) && mkdir -p "${exclude%/*}" || continue
  printf '\n/%s\n' "$name" | sed 's/[][*?\\ ]/\\&/g' >>"$exclude"
done
"""


class Sandbox:
    def __init__(self, settings: Settings, host: Host | None = None) -> None:
        """With a host, owners are asked where there is no sandbox: offer `decide` as `on_decision`."""
        self._settings, self._host = settings, host
        self._waiver = settings.state_dir / WAIVER_FILE
        self._is_declined, self._asked = False, ""

    def environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        secrets = set(self._settings.protected.secrets)
        with suppress(OSError, ValueError):
            secrets.add((self._settings.state_dir / TOKEN_FILE).read_text().strip())

        def is_secret(value: str) -> bool:
            return any(each in value if len(each) >= _UNMISTAKABLE else each == value for each in secrets if each)

        return {
            name: value
            for name, value in variables.items()
            if not name.upper().startswith(_OURS) and not is_secret(value.strip())
        }

    async def around(self, command: Sequence[str], shown: Iterable[Path] = ()) -> list[str]:
        """What to run in its place. All that it starts ends with it. `shown` are files of ours that it may read."""
        if trouble := await self.trouble():
            await self._require_waiver(trouble)
        if self._host and self._asked:  # it has been mended meanwhile, or confirmed elsewhere
            await self._host.withdraw(self._asked, "No longer needed")
            await self._forget_question()
        if trouble:
            log.warning("an agent runs without a sandbox", cause=trouble)
            return list(command)
        if self._host:  # a mere trial changes nothing
            self._reserve_names()
        layout, state_dir = Layout.of(self._settings), self._settings.state_dir
        if self._host:
            await _have_git_pass_over(layout)
        plan = {
            "bubblewrap": [find(BUBBLEWRAP), *layout.arguments(shown)],
            "hidden": layout.hidden,
            "read_only": layout.read_only,
            "copied": files_to_copy(),
            "state_dir": state_dir.absolute() if state_dir.is_dir() else None,
        }
        return [sys.executable, "-I", "-S", sandbox_launcher.__file__, json.dumps(plan, default=str), *command]

    async def trouble(self) -> str:
        """Why there can be no sandbox here, and what to do about it. Empty if there can."""
        if sys.platform != "linux":
            return "It needs Linux. Here, run an agent that has a server as another user, and attach to it."
        if not (bubblewrap := find(BUBBLEWRAP)):
            return "bubblewrap is not installed. Run `patchbay setup`, or install it with your package manager."
        if self._settings.state_dir.resolve() in persons_folders(self._settings):
            return "`state_dir` is the workspace or the home folder, so it cannot be hidden. Give it one of its own."
        if failure := await _failure_of([str(bubblewrap), *NAMESPACES, "/bin/sh", "-c", ":"], {}):
            advice = f"Let {code(str(bubblewrap.resolve()), 400)} make user namespaces, as docs/guides/access.md shows."
            return f"bubblewrap says {code(failure, 200)}. {advice}"
        return ""

    async def fingerprint(self) -> str:
        """It changes when a sandbox that was made earlier would no longer do."""
        if await self.trouble():
            return f"none, {'unconfirmed' if self.needs_waiver() else 'allowed'}"
        layout = Layout.of(self._settings)
        return derive_id(*map(str, (*layout.hidden, *layout.writable, *sorted(self._settings.protected.secrets))))

    def needs_waiver(self) -> bool:
        return not self._waiver.exists() and self._settings.protected.has_chat()

    def waive(self, by: str) -> None:
        self._waiver.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._waiver.write_text(f"Confirmed by {by}. Delete this file to be asked again.\n", encoding="utf-8")

    async def decide(self, ask: Ask, decision: Decision, person: Person) -> None:
        if decision.accepted:
            self.waive(person.name)
        self._is_declined, self._asked = not decision.accepted, ask.id
        await self._forget_question()

    async def _forget_question(self) -> None:
        """The next one needs another id."""
        assert self._host
        await self._host.remember("sandbox-answered", self._asked, 400 * DAY)
        self._asked = ""

    async def _require_waiver(self, trouble: str) -> None:
        if not self.needs_waiver():
            return
        if not self._host:
            raise Refused("Not tried, since there is no sandbox. Mend that, or confirm in chat when Patchbay asks.")
        if self._is_declined:
            raise Refused(
                "An owner declined agents without a sandbox. See `patchbay doctor`, or restart to be asked again."
            )
        id = self._asked = derive_id("sandbox", await self._host.recall("sandbox-answered"))
        title = f"Run agents without a sandbox from now on? {RISK}.\n\nThe sandbox does not work here: {trouble}"
        await self._host.ask(Ask(id=id, kind="confirmation", title=title))
        raise Unavailable("There is no sandbox here, so agents wait for an owner's Confirm. It is in their `!inbox`.")

    def _reserve_names(self) -> None:
        """Only what exists can be covered, and what an agent put there would be read at the next start."""
        for folder in (user_folder("XDG_CONFIG_HOME", "~/.config"), programs_folder()):
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True)
        for path in self._settings.protected.paths:
            if path.name == ".env" and path.parent != user_folder("XDG_CONFIG_HOME", "~/.config"):
                with suppress(OSError):
                    path.touch(mode=0o600, exist_ok=False)
                    os.utime(path, (0, 0))  # or the settings would seem to have changed


async def _have_git_pass_over(layout: Layout) -> None:
    """A hidden file looks like a device, at which `git add --all` gives up altogether.

    This runs inside a sandbox, since an agent may have written the repository's configuration.
    """
    if files := [str(path) for path in sandbox_launcher.with_copies(layout.hidden) if not path.is_dir()]:
        command = [str(find(BUBBLEWRAP)), *layout.arguments(), "/bin/sh", "-c", _EXCLUDE, "sh", *sorted(files)]
        await _failure_of(command, {"PATH": os.environ.get("PATH", os.defpath)})


async def _failure_of(command: Sequence[str], environment: Mapping[str, str]) -> str:
    try:
        tried = await children.run(command, within=None, env=environment)
    except OSError as error:
        return str(error.strerror)
    return (tried.errors.strip().removeprefix("bwrap: ") or f"exit {tried.code}") if tried.code else ""

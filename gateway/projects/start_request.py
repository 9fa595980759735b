"""Reading what follows `!builder start`. Words become a name only where they can be nothing else."""

import re
from contextlib import suppress
from dataclasses import dataclass

from bindings.projects import Project
from gateway.contracts.errors import Refused
from gateway.projects.names import LONGEST_NAME, builder_name, dashed
from gateway.projects.projects import LoadedList
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import arguments, straighten

_NUMBERS = re.compile(r"#?\d+(?:(?:[\s,;&/–-]|and|to)+#?\d+)+[.,]?", re.IGNORECASE)


@dataclass(frozen=True)
class StartRequest:
    project: Project
    repos: list[str]
    """Beyond the project's own."""
    idle: bool
    name: str = ""
    is_quoted: bool = False
    rules: str = ""
    """Those that were just agreed for it, so that they are not asked for."""
    agent: str = ""

    @property
    def may_be_no_name(self) -> bool:
        """One bare word, such as `please` or `now`."""
        return not (self._is_usual or self.is_quoted or re.fullmatch(r"[^\W_]++(?:[-_][^\W_]++)+", self.name))

    @property
    def _is_usual(self) -> bool:
        return not self.name or dashed(self.name) == dashed(self.project.title) != ""

    def new_name(self) -> str:
        """For a builder that does not exist yet."""
        id = self.project.id
        if self._is_usual:
            return builder_name(self.project)
        name = dashed(self.name).removeprefix(f"{id}-")
        if (" " in self.name and not self.is_quoted) or not 0 < len(name) <= LONGEST_NAME:
            raise Refused(
                f"Nothing was started, as {code(self.name, 60)} is not a name. To give instructions, use "
                f"`!builder start {id} --idle`, then `!to {id} TEXT`. A name has up to {LONGEST_NAME} of a-z, 0-9 and "
                f"dashes: `!builder start {id} new-index`."
            )
        return builder_name(self.project, self.name)


def read_start_request(text: str, loaded: LoadedList) -> StartRequest:
    typed = arguments(re.sub(r"(^|\s)\+\s+", r"\1+", text))
    options = [word.lstrip("-").lower() for word in typed if word.startswith("-")]
    words = [word for word in typed if not word.startswith(("+", "-"))]
    if not words or set(options) - {"idle"}:
        raise Refused("Use `!builder start ID [NAME] [+REPO …] [--idle] [--with AGENT]`. Find the ID with `!projects`.")
    repos = [repo for word in typed if word.startswith("+") for repo in re.findall("[^+,]+", word)]
    if _NUMBERS.fullmatch(" ".join(words)):
        first, second = re.findall(r"\d+", " ".join(words))[:2]
        commands = " and ".join(code(f"!builder start {number}") for number in (first, second))
        raise Refused(f"Nothing was started. Start one project at a time, as in {commands}.")
    if not words[0].lstrip("#").isdecimal():
        with suppress(Refused):
            return StartRequest(loaded.find(" ".join(words)), repos, bool(options))
    is_quoted = len(words) == 2 and any(f"{quote}{words[1]}{quote}" in straighten(text) for quote in "\"'`")
    return StartRequest(loaded.find(words[0].rstrip(":,.")), repos, bool(options), " ".join(words[1:]), is_quoted)

"""The hubs in the settings, and finding what a person names on them. No other address is ever called."""

import asyncio
import re
from collections.abc import Sequence
from typing import TypeVar

from adapters.oxygenhub.client import Hub, ItemRef, Repo
from adapters.oxygenhub.settings import REPO_PATH, OxygenHubSettings
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Option, Question
from gateway.toolkit.markdown import code
from gateway.toolkit.service import Mask
from gateway.toolkit.wording import first_argument, nearest, unquote

E = TypeVar("E", Hub, Repo)
_NUMBERED = re.compile(r"(?:(.*)#)?([0-9]{1,9})[.,:]?")
_PAGE = re.compile(rf"({REPO_PATH})(?:/(?:proposals|issues)/([0-9]+))?(?:[/?#].*)?")


class Hubs:
    def __init__(self, settings: OxygenHubSettings, mask: Mask) -> None:
        self.all = [Hub(name, each, mask, is_alone=len(settings.hubs) == 1) for name, each in settings.hubs.items()]
        self._watched = [(hub, path) for hub in self.all for path in settings.hubs[hub.name].repos]
        self.repos = [self.repo(hub, path) for hub, path in self._watched]

    async def aclose(self) -> None:
        await asyncio.gather(*(hub.service.close() for hub in self.all))

    def on(self, hub: Hub) -> list[Repo]:
        return [repo for repo in self.repos if repo.hub is hub]

    def repo(self, hub: Hub, path: str) -> Repo:
        """Labelled with the shortest name that finds it."""
        for name in (path.partition("/")[2], path):
            if [(each, known.lower()) for each, known in self._called(name)] == [(hub, path.lower())]:
                return Repo(hub, path, name)
        return Repo(hub, path, path if len(self.all) == 1 else f"{hub.name}:{path}")

    def scope(self, text: str) -> list[Repo]:
        """The repository that is named, or else all that are watched."""
        if not (typed := unquote(text)):
            if not self.repos:
                raise Refused("No repository is watched. Name one as `owner/name`, or add `repos` to the settings.")
            return self.repos
        hubs, path = self.split(self._without_address(typed).partition("#")[0].strip("/,:"))
        if known := [self.repo(hub, each) for hub, each in self._called(path) if hub in hubs]:
            return known
        if re.fullmatch(REPO_PATH, path):
            return [self.repo(hub, path) for hub in hubs]
        guess = nearest(path, [repo.label for repo in self.repos])
        advice = f"Did you mean {code(guess)}?" if guess else "Write it as `owner/name`."
        raise Refused(f"No watched repository is called {code(typed, 80)}. {advice}")

    def leading(self, text: str) -> tuple[list[Repo], str]:
        """For text that may start with a repository. An unwatched one needs its hub in front, or its address."""
        word, rest = first_argument(text)
        hub, colon, path = word.rstrip(",:").rpartition(":")
        is_explicit = colon and "/" in path and any(hub.lower() == each.name for each in self.all)
        is_address = any(word.rstrip("/").rsplit("/", 2)[0] == each.url for each in self.all)
        if is_explicit or is_address or self._called(word.rstrip(",:")):
            return self.scope(word), rest
        return self.scope(""), text.strip()

    def split(self, typed: str) -> tuple[list[Hub], str]:
        """The hub in front of `work:acme/calc`, or else all, and what follows it."""
        name, _, rest = typed.rpartition(":")
        if hubs := [hub for hub in self.all if name.lower().replace("-", "_") in ("", hub.name)]:
            return hubs, rest
        raise Refused(f"No hub is called {code(name, 80)}. Use {' or '.join(code(hub.name) for hub in self.all)}.")

    def at(self, address: str) -> tuple[Hub, str]:
        """The hub that a page is on, and the path below it."""
        for hub in sorted(self.all, key=lambda hub: -len(hub.url)):
            if address.lower().startswith(f"{hub.url.lower()}/"):
                return hub, address[len(hub.url) + 1 :]
        raise Refused("That address is on no hub in the settings. Add the hub under `[oxygenhub.hubs]` first.")

    def ref(self, call: Call) -> tuple[ItemRef, str]:
        """From `7`, `#7`, `calc#7`, `calc 7` or an address, and the text after it."""
        word, rest = first_argument(call.text)
        if not (found := _NUMBERED.fullmatch(word := self._without_address(word))):
            number, rest = first_argument(rest)
            found = _NUMBERED.fullmatch(f"{word.rstrip('#')}#{number.lstrip('#')}")
        if not found:
            raise Refused(
                "Start with its number, such as `7` or `owner/name#7`. See `!hub proposals` or `!hub issues`."
            )
        return ItemRef(choose(call, self.scope(found[1] or "")), int(found[2])), rest

    def _called(self, name: str) -> list[tuple[Hub, str]]:
        return [
            (hub, path) for hub, path in self._watched if name.lower() in (path.lower(), path.lower().partition("/")[2])
        ]

    def _without_address(self, typed: str) -> str:
        if "://" not in typed:
            return typed
        hub, path = self.at(typed.strip("<>"))
        if not (page := _PAGE.fullmatch(path)):
            raise Refused("That page is in no repository. Give the address of one, or of a proposal or an issue.")
        return f"{hub.name}:{page[1]}" + (f"#{page[2]}" if page[2] else "")


def choose(call: Call, candidates: Sequence[E]) -> E:
    if len(candidates) == 1:
        return candidates[0]
    named = {each.name if isinstance(each, Hub) else each.label: each for each in candidates}
    text = "On which hub?" if isinstance(candidates[0], Hub) else "In which repository?"
    answer = call.ask(Question(text=text, options=tuple(Option(label=label) for label in named)))[0]
    if answer not in named:
        raise Refused(f"{code(answer, 80)} is not one of those. Send the command again, and choose one.")
    return named[answer]


def take_flag(text: str, *names: str) -> tuple[str, str]:
    """Which of them is on the first line as `--name`, and the text without it. Phones turn `--` into a dash."""
    line, newline, rest = text.partition("\n")
    found = re.search(rf"(?<!\S)(?:--?|[—–])({'|'.join(names)})(?:\s+|$)", line, re.IGNORECASE)
    if not found:
        return "", text
    return found[1].lower(), (line[: found.start()] + line[found.end() :] + newline + rest).strip()

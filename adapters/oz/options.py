"""The options that people type before a prompt, and the ids that Oz wants for them."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from adapters.oz import outcome, wire
from adapters.oz.api import Api
from adapters.oz.attempts import Options
from adapters.oz.cli import Cli
from adapters.oz.settings import OzSettings
from adapters.oz.skills import SKILLS
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import dotted, first_argument, nearest, unquote

T = TypeVar("T")
LOCAL = ("model", "profile", "skill")
CLOUD = ("model", "environment", "skill")
_SHORT = {"env": "environment", "e": "environment", "m": "model"}
_OPTION = re.compile(r"(?:--|[—–])([a-z]+)(?:\s*[=:]|(?!\S))|-([em])(?!\S)", re.IGNORECASE)
_END_OF_OPTIONS = re.compile(r"^(?:--|[—–])\s+")


def read_options(text: str, known: Collection[str]) -> tuple[dict[str, str], str]:
    """Only those at the start count, since a prompt may well speak of other programs' options."""
    chosen, text = {}, text.strip()
    while option := _OPTION.match(text):
        typed = (option[1] or option[2]).lower()
        if (name := _SHORT.get(typed, typed)) not in known:
            names = ", ".join(f"`--{each}`" for each in known)
            raise Refused(f"{code(f'--{typed}', 40)} is no option here. Use {names}, or put `--` before the prompt.")
        value, text = first_argument(text[option.end() :])
        if not value or value.startswith("--") or not value.isprintable():
            raise Refused(f"Add a name after `--{name}`.")
        chosen[name] = value
    return chosen, _END_OF_OPTIONS.sub("", text)


def read_prompt(text: str) -> str:
    """As typed, less any quotes around the whole."""
    phrase, rest = first_argument(text)
    return text[1:-1].strip() if not rest and phrase != text and text[0] in "\"“„'‘" else text


def pick(typed: str, among: Sequence[T], names: Callable[[T], tuple[str, str]], noun: str, listing: str) -> T:
    """`names` gives the id, which wins, and the name."""
    wanted = unquote(typed)
    if not wanted:
        raise Refused(f"Say which {noun}. List them with `!oz {listing}`.")
    exact = [each for each in among if names(each)[0] == wanted]
    matches = exact or [each for each in among if wanted.lower() in map(str.lower, names(each))]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise Refused(f"Several are called {code(wanted, 60)}. Use an id from `!oz {listing}`.")
    guess = nearest(wanted, [name.lower() for each in among for name in names(each)])
    hint = f"Did you mean {code(guess)}?" if guess else f"List them with `!oz {listing}`."
    raise Refused(f"Oz has no {noun} {code(wanted, 60)}. {hint}")


class OptionResolver:
    """Each gives the options, and a line that says what they are."""

    def __init__(self, settings: OzSettings, api: Api, cli: Cli) -> None:
        self._settings, self._api, self._cli = settings, api, cli

    async def local(self, typed: dict[str, str]) -> tuple[Options, str]:
        model, skill = typed.get("model", self._settings.model).lower(), _skill(typed.get("skill", ""))
        profile = await self.profile(name) if (name := typed.get("profile", self._settings.profile)) else None
        id = profile.id if profile and profile.id != wire.UNSYNCED else ""
        described = _describe(model=model, profile=profile.name if profile else "", skill=skill)
        return Options(where="local", model=model, profile=id, skill=skill), described

    async def cloud(self, typed: dict[str, str]) -> tuple[Options, str]:
        model = await self.model(name) if (name := typed.get("model", self._settings.model)) else ""
        place = await self.environment(name) if (name := typed.get("environment", self._settings.environment)) else None
        if (skill := _skill(typed.get("skill", ""))) and ":" not in skill:
            if not place or len(place.repositories) != 1:
                example = code(f"--skill owner/repo:{typed['skill']}")
                raise Refused(f"A cloud skill comes from a repository. Use {example}, or an environment with just one.")
            skill = f"{place.repositories[0]}:{skill}"
        described = _describe(environment=place.name if place else "", model=model, skill=skill)
        described = dotted("" if place else "No environment is chosen", described)
        return Options(where="cloud", model=model, environment=place.uid if place else "", skill=skill), described

    async def model(self, name: str) -> str:
        model = pick(name, (await self._api.models()).models, lambda m: (m.id, m.display_name), "model", "models")
        if model.disable_reason:
            reason = outcome.in_words(model.disable_reason)
            raise Refused(f"{code(model.id)} is off: {reason}. Choose another from `!oz models`.")
        return model.id

    async def environment(self, name: str) -> wire.Environment:
        return pick(name, await self._api.environments(), lambda e: (e.uid, e.name), "environment", "environments")

    async def profile(self, name: str) -> wire.Profile:
        profile = pick(name, await self._cli.profiles(), lambda p: (p.id, p.name), "profile", "profiles")
        # Leaving the flag out gives the default profile, which may allow more than the one that was asked for.
        if profile.id == wire.UNSYNCED and profile.name.lower() != "default":
            raise Refused(f"The profile {code(profile.name)} has no id yet. Let Warp sync it, then try again.")
        return profile


def _skill(typed: str) -> str:
    repository, colon, name = typed.rpartition(":")
    return repository + colon + SKILLS.get(name.lower(), name)


def _describe(**chosen: str) -> str:
    return dotted(*(f"{option} {code(value)}" for option, value in chosen.items() if value))

"""Finding the pull request or the builder that a person means."""

import re
from typing import NamedTuple

from bindings.builders import Builder, BuilderStore
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.names import as_argument, matching
from gateway.projects.pulls.records import Pull, Pulls
from gateway.sessions.access import require_role
from gateway.sessions.finder import SessionFinder
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import first_few, unquote

LONGEST_NAME = 500
_FROM_A_BUTTON = re.compile(r"(?:^|\s)@(\w+)\.(\w*)$")
_NUMBERED = re.compile(r"([\w./-]*) ?([# ]) ?(\d{1,9})")
_FILLERS = re.compile(r"(?:(?:^|(?<![\s,])[\s,]++)(?:it|this|now|please|status)){1,9}$", re.IGNORECASE)
_ADDRESS = re.compile(r"<?(https?://\S{1,300}?/pulls?/\d++)\S*+", re.IGNORECASE)


class Typed(NamedTuple):
    words: str
    id: str = ""
    version: str = ""
    """Both are a button's. One that did not show the pull request has no version."""

    @classmethod
    def of(cls, call: Call) -> "Typed":
        pressed = _FROM_A_BUTTON.search(call.text)
        words = (call.text[: pressed.start()] if pressed else call.text).rstrip(".!? ")
        words = unquote(_FILLERS.sub("", words[:LONGEST_NAME]))
        return cls(words, *(pressed.groups() if pressed else ()))


class PullNames(Component):
    _builders: BuilderStore
    _finder: SessionFinder
    _builder_sessions: BuilderSessions
    _pulls: Pulls

    async def builder(self, call: Call, words: str) -> Builder:
        """Anyone but an owner reaches only that of the conversation."""
        own = await self._finder.session(call)
        if words and not (own and words.lower() == own.name.lower()):
            require_role(call.person, "owner")
        builder = await self._builder_sessions.named(call, words)
        await self._finder.by_key(call, builder.session, "member")
        return builder

    async def by_name(self, call: Call, typed: Typed) -> Pull | None:
        """None if the words are no pull request's name, and so may be a builder's."""
        pulls = [pull for pull in await self._pulls.all() if await self._may_see(call, pull)]
        numbered, address = _NUMBERED.fullmatch(typed.words), _ADDRESS.fullmatch(typed.words)
        if typed.id:
            found = [pull for pull in pulls if pull.id == typed.id]
        elif address:
            found = [pull for pull in pulls if address[1].lower() in _addresses(pull)]
        elif numbered:
            ending = f"/{numbered[1]}#{numbered[3]}".lower() if numbered[1] else f"#{numbered[3]}"
            found = [pull for pull in pulls if f"/{_full_name(pull)}".lower().endswith(ending)]
            if not found and numbered[2] == " ":
                return None
        elif not (found := await self._by_half_a_name(pulls, typed.words)):
            return None
        if not found:
            raise Refused(f"No pull request is known as {code(typed.words, 80)}. See them with `!pr`.")
        if found[1:]:
            raise Refused(f"That could be {' or '.join(code(_full_name(pull)) for pull in found[:5])}. Say which.")
        return found[0]

    async def _by_half_a_name(self, pulls: list[Pull], words: str) -> list[Pull]:
        """`3` or `web` for the open `web#3`, unless it can be a builder, also one that is gone."""
        if not words or matching(await self._builders.all(), words):
            return []
        if any(pull.project.lstrip("0") == words.lstrip("0") for pull in pulls):
            return []
        return [pull for pull in pulls if pull.state == "open" and words.lower() in pull.name.lower().split("#")]

    async def on_a_forge(self, call: Call, typed: Typed, verb: str) -> Pull:
        """The one that is named, or else the only open one of a builder."""
        if not (pull := await self.by_name(call, typed)):
            builder = await self.builder(call, typed.words)
            opened = [each for each in await self._pulls.of_builder(builder.name) if each.state == "open"]
            if not opened:
                see = code(f"!pr {as_argument(builder.name)}")
                raise Refused(f"{code(builder.name)} has no open pull request. See how it stands with {see}.")
            if len(named := [each for each in opened if each.sight]) > 1:
                raise Refused(f"Say which: {first_few([code(f'!pr {verb} {each.name}') for each in named], 5)}.")
            pull = (named or opened)[0]
        if not pull.sight:
            raise Refused(f"{pull.link} is on no forge that is set up. See to it where it is hosted.")
        return pull

    async def _may_see(self, call: Call, pull: Pull) -> bool:
        if call.person.role == "owner":
            return True
        builder = await self._builders.get(pull.builder)
        return bool(builder and await self._finder.visible(call.person, builder.session, call.conversation))


def _full_name(pull: Pull) -> str:
    return f"{pull.sight.repo}#{pull.sight.request.number}" if pull.sight else pull.name


def _addresses(pull: Pull) -> set[str]:
    """There are two once its repository has been renamed."""
    return {pull.url.lower(), (pull.sight.request if pull.sight else pull).url.lower()}

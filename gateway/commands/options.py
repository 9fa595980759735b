"""Commands that choose how a conversation's session behaves: its model, its mode, and how much is shown."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast, get_args

from bindings.bindings import BindingStore, Level
from bindings.sessions import SessionStore
from gateway.commands.limits import LimitCommands
from gateway.contracts.agent import Choice
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.sessions import agent_option
from gateway.sessions.agents import Agents
from gateway.sessions.starter import SessionStarter
from gateway.sessions.turn import HANDLE
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.wording import dotted, nearest, unquote

MAX_CHOICES = 30
_LEVELS = {
    "quiet": "only requests, errors and answers",
    "normal": "one status message and the answer",
    "verbose": "the steps in the status message, and the answer",
}
_LEVEL_HINT = "Choose with `!level quiet`, `normal` or `verbose`"


class OptionCommands(Component):
    _agents: Agents
    _sessions: SessionStore
    _bindings: BindingStore
    _limits: LimitCommands
    _starter: SessionStarter

    def commands(self) -> list[Command]:
        return [
            Command("model", "Show or choose the model", self.model, "[NAME]", "member", aliases=("models",)),
            Command("agent", "Show or choose the agent's mode, such as plan", self.agent, "[NAME]", "member"),
            Command("level", "Choose how much is shown here", self.level, "[quiet|normal|verbose]", "member"),
        ]

    async def model(self, call: Call) -> Card:
        return await self._choose(call, "model", "model")

    async def agent(self, call: Call) -> Card:
        return await self._choose(call, "mode", "agent")

    async def level(self, call: Call) -> Card:
        # The level is the conversation's, whichever builder's message this replies to.
        binding, _ = await self._starter.bound_or_new(replace(call, message=call.message.but(reply_to="")))
        wanted = unquote(call.text).lower()
        if not wanted:
            return Card(text=f"The level is **{binding.level}**: {_LEVELS[binding.level]}.", footer=_LEVEL_HINT)
        if wanted not in get_args(Level):
            raise Refused(f"There is no level {code(wanted, 40)}. {_LEVEL_HINT}.")
        self._bindings.bind(call.tx, binding.but(level=cast(Level, wanted)))
        return Card(text=f"The level is now **{wanted}**: {_LEVELS[wanted]}.")

    async def _choose(self, call: Call, field: str, noun: str) -> Card:
        of_button = await self._limits.of_button(call)
        session = of_button or (await self._starter.bound_or_new(call))[1]
        agent = self._agents.of(session)
        folder = await self._agents.folder_of(session)
        choices = await (agent.models if field == "model" else agent.modes)(folder)
        wanted = unquote(HANDLE.sub("", call.text, count=1) if of_button else call.text).lower()
        matches = _named(choices, wanted, by_description=field == "model")
        if not matches and (other := agent_option.agent_called(wanted, self._agents)) and other is not agent:
            raise Refused(f"{other.label} needs a session of its own. Start one here with `!new --with {other.name}`.")
        if not choices:
            none = f"{agent.label} has no {field} to choose"
            raise Refused(
                paragraphs(f"{none}.", *warnings)
                if (warnings := await agent.warnings(folder))
                else f"{none} from here. It uses the one in its own settings."
            )
        if wanted and len(matches) == 1:
            if matches[0].for_owners and call.person.role != "owner":
                raise Refused(f"Only an owner can choose {code(matches[0].name)}, since it may ask less. Ask one.")
            self._sessions.update(call.tx, session, **{field: matches[0].name})
            if field == "model" and await self._limits.switch(call, session, matches[0].name):
                return Card(text=f"The model is {code(matches[0].name)}. The turn that waited goes on with it.")
            return Card(text=f"The {noun} is {code(matches[0].name)} from the next prompt on.")
        if not matches:
            guess = nearest(wanted, [choice.name for choice in choices])
            advice = f"Did you mean {code(guess)}?" if guess else f"List them with `!{noun}`."
            raise Refused(f"There is no {noun} {code(wanted, 60)}. {advice}")
        current = getattr(session, field)
        rows = [Row(text=dotted(code(choice.name), plain(choice.description, 80))) for choice in matches[:MAX_CHOICES]]
        more = f"{len(matches) - MAX_CHOICES} more: narrow the list with a word" if len(matches) > MAX_CHOICES else ""
        return Card(
            text=f"The {noun} is {code(current) if current else 'the default'}.",
            rows=tuple(rows),
            footer=dotted(f"Choose with `!{noun} NAME`", more),
            actions=await self._limits.offers(session, [each.name for each in matches]) if field == "model" else (),
        )


def _named(choices: Sequence[Choice], wanted: str, *, by_description: bool) -> list[Choice]:
    exact = [choice for choice in choices if wanted in (choice.name.lower(), choice.name.lower().partition("/")[2])]
    similar = [choice for choice in choices if all(word in choice.name.lower() for word in wanted.split())]
    # Some agents' names say little, such as `default`, and people know a model by its description.
    described = [choice for choice in choices if all(word in choice.description.lower() for word in wanted.split())]
    return exact if wanted and exact else similar or (described if by_description else [])

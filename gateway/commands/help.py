"""`!help`, short enough for a phone."""

from contextlib import suppress

from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import PatchbayError
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.components import Component
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import first_word, nearest

EVERYDAY = ("needs", "status", "stop", "new", "sessions", "diff", "projects", "builders", "to", "digest", "dashboard")
MAX_OF_THE_AGENTS = 30


class HelpCommands(Component):
    _agents: Agents
    _commands: CommandRegistry
    _finder: SessionFinder

    def commands(self) -> list[Command]:
        return [Command("help", "List the commands", self.help, "[all|COMMAND]", "viewer", aliases=("commands",))]

    async def help(self, call: Call) -> Card:
        registry, word = self._commands, first_word(call.text)[0].lstrip("!/")
        commands, names = registry.open_to(call.person), registry.names(call.person)
        if chosen := [command for command in registry.under(word) if command in commands]:
            return Card(rows=tuple(Row(text=_usage(command)) for command in chosen))
        may_prompt, footer = call.person.is_at_least("member"), "More with `!help COMMAND`"
        text = "Write anything to prompt the agent, or use a command:" if may_prompt else "As a viewer, you can use:"
        if word and word != "all":
            guess = nearest(word, names)
            meant = f" Did you mean {code(f'!help {guess}')}?" if guess else ""
            text = f"You have no command {code(f'!{word}', 40)}.{meant} {text}"
        if word:
            families = ([each for each in commands if each.name.split()[0] == name] for name in names)
            rows = tuple(Row(text=_family(family)) for family in families)
            return Card(text=text, rows=rows, footer=await self._agents_own(call) or footer)
        everyday = [command for name in EVERYDAY for command in commands if command.name == name]
        return Card(
            text=text,
            rows=tuple(Row(text=f"{code('!' + command.name)} {command.summary}") for command in everyday),
            footer=f"{footer}. See all {len(names)} with `!help all`",
            actions=(Action(label="All commands", command="help all"),),
        )

    async def _agents_own(self, call: Call) -> str:
        session = await self._finder.session(call)
        if not session or session.kind == "assistant" or not call.person.is_at_least("member"):
            return ""
        with suppress(PatchbayError):
            agent = self._agents.of(session)
            is_up = agent.health().state == "up"
            theirs = await agent.commands(await self._agents.folder_of(session)) if is_up else []
            if names := [code(f"!{choice.name}") for choice in theirs if not self._commands.get(choice.name)]:
                return f"{agent.label}'s own: {', '.join(names[:MAX_OF_THE_AGENTS])}"
        return ""


def _family(commands: list[Command]) -> str:
    """One line for a command with its subcommands, since the list is read on a phone."""
    subcommands = ", ".join(dict.fromkeys(code(each.name.split()[1]) for each in commands if " " in each.name))
    if " " in commands[0].name:
        return f"{code('!' + commands[0].name.split()[0])} with {subcommands}"
    return _usage(commands[0]) + (f"; also {subcommands}" if subcommands else "")


def _usage(command: Command) -> str:
    return f"{code(f'!{command.name} {command.usage}')} {command.summary}"

"""The one list of commands, from which chat, help and the API are served."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import first_word, unstyled

_COMMAND = re.compile(r"[!！] {0,3}([a-z][\w:/-]*)[.,:?!]?(?:\s++(.*))?", re.IGNORECASE | re.DOTALL)
_FILLERS = {"all", "list", "show", "here", "now", "please"}
_Run = Callable[[Call], Awaitable[Card | None]]


def parse_command(text: str) -> tuple[str, str] | None:
    """The name in lower case and the rest as typed, if the text is a command."""
    match = _COMMAND.fullmatch(unstyled(text))
    return (match[1].lower().rstrip(":"), (match[2] or "").strip()) if match else None


def says_more(text: str) -> bool:
    """Whether the words after a command could change what it means."""
    return not set(re.findall(r"\w+", text.lower())) <= _FILLERS


def refuse_words(name: str, text: str) -> None:
    """For a command that takes none. Passed over, they would make a whole list look like a filtered one."""
    if says_more(text):
        raise Refused(f"{code(text, 60)} cannot be added to that command. Send {code(f'!{name}')} by itself.")


def with_verb_last(default: _Run, **verbs: _Run) -> _Run:
    """People write `!check 13 fix` as well as `!check fix 13`."""

    async def run(call: Call) -> Card | None:
        whose, _, last = call.text.rpartition(" ")
        chosen = verbs.get(last.lower().rstrip("."))
        return await (chosen(replace(call, text=whose.strip())) if chosen else default(call))

    return run


class CommandRegistry:
    def __init__(self) -> None:
        self._commands: list[Command] = []
        self._by_name: dict[str, Command] = {}

    def add(self, commands: Iterable[Command]) -> None:
        for command in commands:
            for name in (command.name, *command.aliases):
                if self._by_name.setdefault(name, command) is not command:
                    raise Refused(f"Two adapters offer the command !{name}. Remove one of them from the settings.")
            self._commands.append(command)

    def get(self, name: str) -> Command | None:
        return self._by_name.get(name)

    def resolve(self, name: str, text: str) -> tuple[Command, str] | None:
        """The command or subcommand, and the text that is left for it."""
        word, rest = first_word(text)
        longer = f"{name} {word.lstrip('-—–')}"
        if word and self.under(longer) and (found := self.resolve(longer, rest)):
            return found
        return (command, text) if (command := self.get(name)) else None

    def under(self, name: str) -> list[Command]:
        """The command of that name, and its subcommands."""
        named = self.get(name)
        return [command for command in self._commands if command is named or command.name.startswith(f"{name} ")]

    def open_to(self, person: Person) -> list[Command]:
        return [command for command in self._commands if person.is_at_least(command.role) and not command.hidden]

    def ending_in(self, word: str, person: Person) -> list[str]:
        """The subcommands that someone may mean who leaves out their first word."""
        return [command.name for command in self.open_to(person) if command.name.endswith(f" {word}")][:3]

    def names(self, person: Person) -> list[str]:
        return list(dict.fromkeys(command.name.split()[0] for command in self.open_to(person)))

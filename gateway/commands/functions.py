"""Giving a feature's deferred call what a command gets: a check of rights, a reply and a line in the audit log."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from gateway.contracts.cards import Card
from gateway.contracts.commands import Command
from gateway.state.activity import noticed
from gateway.state.inbox import FunctionName


@dataclass(frozen=True)
class Function:
    run: Callable[..., Awaitable[Card | None]]
    """It gets the call, and then the stored arguments."""
    audited_as: str
    """The command that does the same, with `{}` for each argument."""
    slow: bool = True

    def with_arguments(self, arguments: Sequence[str]) -> Command:
        name = self.audited_as.format(*arguments)
        return noticed(Command(name, "", lambda call: self.run(call, *arguments), slow=self.slow))


Functions = Mapping[FunctionName, Function]

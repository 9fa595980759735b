"""What an editor offers for a conversation's session. Each entry is a command that could be typed there."""

from gateway.contracts.cards import Action, Card
from gateway.contracts.commands import Call, Command
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.toolkit.components import Component

_ON_FILES = (
    Action(label="Show the changes", command="diff"),
    Action(label="Run the check", command="check"),
    Action(label="Undo the last turn…", command="undo"),
    Action(label="Get a file…", command="file", asks="Which file, by its name or path?"),
)
_ON_A_BUILDER = (
    Action(label="Show its pull requests", command="pr"),
    Action(label="Push and open a pull request", command="pr open"),
)


class SessionMenu(Component):
    _agents: Agents
    _finder: SessionFinder

    def commands(self) -> list[Command]:
        return [
            Command("sessions menu", "What can be done with this session", self.menu, role="member", hidden=True),
            Command("sessions starts", "The ways to start a session", self.starts, role="member", hidden=True),
        ]

    async def menu(self, call: Call) -> Card:
        session = await self._finder.session(call)
        on_files = _ON_FILES if session and self._agents.can_reach_files_of(session) else ()
        on_a_builder = _ON_A_BUILDER if session and session.kind == "builder" else ()
        return Card(actions=(*on_files, *on_a_builder, *(await self.starts(call)).actions))

    async def starts(self, _: Call) -> Card:
        if len(agents := self._agents.choosable) < 2:
            return Card(actions=(Action(label="New session", command="new"),))
        starts = (Action(label=f"New session on {it.label}", command=f"new --with {it.name}") for it in agents)
        return Card(actions=tuple(starts))

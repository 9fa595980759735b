"""The built-in commands, in the order that `!help` lists them."""

from dataclasses import replace

from gateway.commands.builders import BuilderCommands
from gateway.commands.changes import ChangeCommands
from gateway.commands.chats import ChatCommands
from gateway.commands.digest import DigestCommands
from gateway.commands.fetching import FetchCommands
from gateway.commands.general import GeneralCommands
from gateway.commands.handoff import HandoffCommands
from gateway.commands.help import HelpCommands
from gateway.commands.lists import ListCommands
from gateway.commands.people import PeopleCommands
from gateway.commands.projects import ProjectCommands
from gateway.commands.requests import RequestCommands
from gateway.commands.review import ReviewCommands
from gateway.commands.schedules import ScheduleCommands
from gateway.commands.sessions import SessionCommands
from gateway.commands.spending import SpendingCommands
from gateway.commands.turns import TurnCommands
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.projects.builders import Workshop
from gateway.state.activity import note_activity


def builtin_commands(shop: Workshop) -> list[Command]:
    groups = (
        TurnCommands(shop.core),
        RequestCommands(shop.core),
        SessionCommands(shop.core),
        HandoffCommands(shop.core),
        ChangeCommands(shop),
        ListCommands(shop),
        ProjectCommands(shop),
        BuilderCommands(shop),
        ReviewCommands(shop),
        ChatCommands(shop),
        DigestCommands(shop),
        ScheduleCommands(shop.core),
        SpendingCommands(shop),
        FetchCommands(shop.core),
        PeopleCommands(shop.core),
        HelpCommands(shop.core),
        GeneralCommands(shop.core),
    )
    return [_noticed(command) for group in groups for command in group.commands()]


def _noticed(command: Command) -> Command:
    """Editors look again after any command. Their own reading is never committed, so it sets nothing off."""

    async def run(call: Call) -> Card | None:
        note_activity(call.tx, person=call.person.id)
        return await command.run(call)

    return replace(command, run=run)

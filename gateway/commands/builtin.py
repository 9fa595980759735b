"""The built-in commands, in the order that `!help` lists them."""

from typing import Protocol

from gateway.commands.audit import AuditCommands
from gateway.commands.builders import BuilderCommands
from gateway.commands.changes import ChangeCommands
from gateway.commands.chats import ChatCommands
from gateway.commands.checks import CheckCommands
from gateway.commands.diff import DiffCommands
from gateway.commands.digest import DigestCommands
from gateway.commands.fetching import FetchCommands
from gateway.commands.files import FileCommands
from gateway.commands.general import GeneralCommands
from gateway.commands.handoff import HandoffCommands
from gateway.commands.help import HelpCommands
from gateway.commands.ideas import IdeaCommands
from gateway.commands.limits import LimitCommands
from gateway.commands.lists import ListCommands
from gateway.commands.needs import NeedsCommands
from gateway.commands.options import OptionCommands
from gateway.commands.people import PeopleCommands
from gateway.commands.projects import ProjectCommands
from gateway.commands.pulls import PullCommands
from gateway.commands.queued import QueuedCommands
from gateway.commands.repos import RepoCommands
from gateway.commands.requests import RequestCommands
from gateway.commands.review import ReviewCommands
from gateway.commands.schedules import ScheduleCommands
from gateway.commands.session_menu import SessionMenu
from gateway.commands.sessions import SessionCommands
from gateway.commands.setups import SetupCommands
from gateway.commands.spending import SpendingCommands
from gateway.commands.turns import TurnCommands
from gateway.commands.undo import UndoCommands
from gateway.contracts.commands import Command


class Group(Protocol):
    def commands(self) -> list[Command]: ...


GROUPS: tuple[type[Group], ...] = (
    *(TurnCommands, QueuedCommands, LimitCommands, RequestCommands, SessionCommands, OptionCommands, HandoffCommands),
    *(ChangeCommands, UndoCommands, DiffCommands, FileCommands, ListCommands, SessionMenu),
    *(IdeaCommands, ProjectCommands, BuilderCommands, CheckCommands, PullCommands, ReviewCommands, ChatCommands),
    *(NeedsCommands, DigestCommands, ScheduleCommands, SpendingCommands, FetchCommands),
    *(RepoCommands, SetupCommands),
    *(PeopleCommands, HelpCommands, GeneralCommands, AuditCommands),
)

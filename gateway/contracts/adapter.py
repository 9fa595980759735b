"""How an adapter plugs in: it is handed a Host and returns an Offer.

An `Adapter` is published under the entry point group `patchbay.adapters`, named after its settings section.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, Protocol, TypeVar

from bindings.ids import Conversation
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Card, Row
from gateway.contracts.channel import Channel, Inbound
from gateway.contracts.checks import Finding
from gateway.contracts.commands import Call, Command
from gateway.contracts.digest import Contribution
from gateway.contracts.forge import Forge
from gateway.contracts.guide import FoundAgent, Guide
from gateway.contracts.people import Person, Role
from gateway.contracts.programs import Program
from gateway.contracts.requests import Ask, Decision
from gateway.contracts.settings import Section, Settings
from gateway.contracts.workspace import Workspace

if TYPE_CHECKING:  # every command loads this module, and only a gateway should wait for aiohttp
    from aiohttp.web import RouteDef

S = TypeVar("S", bound=Section)
T = TypeVar("T")
Job = Callable[[], Awaitable[None]]


class Host(Protocol):
    """The core, as one adapter sees it. Calls raise Unavailable while Redis cannot be used."""

    @property
    def settings(self) -> Settings: ...

    async def submit(self, message: Inbound) -> None:
        """Store it durably, unless it was stored before. Acknowledge to the platform only after this returns."""

    async def notify(
        self, key: str, card: Card, to: Conversation | None = None, *, replies: str = "", under: str = ""
    ) -> None:
        """Post a card, once per key. Without `to`, it goes where each owner last wrote, in a channel that works.

        A shared chat stands in for one that is down only for the news of the channel that is down.

        A reply to it runs the command `replies` with the reply's text. `under` is the key of an earlier notice, in
        whose thread it goes where there are threads.
        """

    async def ask(self, ask: Ask, to: Conversation | None = None, *, role: Role = "owner", quiet: bool = False) -> None:
        """Raise a request that people of that role may answer. Their decision reaches `Offer.on_decision`.

        A `quiet` one is posted nowhere, and waits in `!inbox` and digests.
        """

    async def request_row(self, ask_id: str) -> Row | None:
        """An open request as a row of a list or a view, with the buttons that answer it."""

    async def view(self, sender: str, direct: Conversation, command: str) -> Card:
        """The card of a command that only reads, as if they had sent it in their direct conversation.

        It is read after all that they have sent there. Raises Refused if they may not run it.
        """

    async def folder(self, call: Call) -> str:
        """That of the conversation's session, or else the workspace: an absolute path, as the agent sees it."""

    async def start(self, call: Call, agent: str, prompt: str, *, name: str, options: str = "") -> None:
        """Queue a prompt in a new session of that agent, as part of a command that `prompts`.

        It takes the conversation if that is a thread with no session. Otherwise it speaks there under `name`, and
        gets the replies to its messages. The folder is that of the conversation's session, or the workspace.
        """

    async def report_pull(self, url: str, state: Literal["open", "merged", "closed"], branch: str) -> None:
        """A proposal was opened, landed or closed. It counts for the project whose builder or id `branch` names."""

    async def changed(self, *commands: str) -> None:
        """Editors draw the views of those commands, and of their subcommands, again."""

    async def is_first(self, key: str) -> bool:
        """True only once per key, across restarts: claim a step that must never be done twice."""

    async def withdraw(self, ask_id: str, outcome: str) -> None:
        """Close a request that was settled on the adapter's side, showing `outcome` on every copy."""

    async def undelivered(
        self, conversation: Conversation, ref: str, reason: str, *, hold: bool = False, again: bool = False
    ) -> None:
        """The platform took a message and failed it later. Set it aside.

        With `hold`, keep it until someone writes there. With `again`, hand it to the channel once more.
        """

    async def conversations(self, channel: str, since: float, count: int) -> list[Conversation]:
        """A channel's bound conversations that were used since then, the latest first."""

    async def senders(self, channel: str) -> dict[str, Person]:
        """Who has access there now, by `Inbound.sender`. Only a channel that must not store others' words needs it."""

    async def is_pairing(self, channel: str, sender: str) -> bool:
        """Their `!pair` is stored and not yet judged, so submit what follows it. Ask this before `senders`."""

    async def recall(self, key: str) -> str | None:
        """Read from the adapter's own storage."""

    async def remember(self, key: str, value: str, keep: int) -> None:
        """Write to the adapter's own storage, for `keep` seconds."""

    def conceal(self, secret: str) -> None:
        """Mask a secret that is not in the settings, from now on."""

    def mask(self, value: T) -> T:
        """All that is shown gets masked anyway. Call this before shortening a text, which could cut a secret in two."""

    async def lead(self, name: str, job: Job) -> None:
        """Run `job` on one gateway at a time, until cancelled. It is restarted if it fails or the lease moves.

        Once the lease has moved, what it writes through this host raises Unavailable.
        """


@dataclass(frozen=True)
class Offer:
    channels: Sequence[Channel] = ()
    agents: Sequence[Agent] = ()
    commands: Sequence[Command] = ()
    routes: Sequence["RouteDef"] = ()
    jobs: Sequence[Job] = ()
    """Run on every gateway from start to shutdown, and restarted if they fail."""
    on_decision: Callable[[Ask, Decision, Person], Awaitable[None]] | None = None
    """Called until it does not raise Unavailable, so possibly more than once for one decision."""
    digest: Contribution | None = None
    close: Job | None = None
    forges: Sequence[Forge] = ()


@dataclass(frozen=True)
class Adapter(Generic[S]):
    settings: type[S]
    offer: Callable[[S, Host], Offer]
    programs: Callable[[S], Sequence[Program]] = lambda _: ()
    checks: Callable[[S, Settings], AsyncIterator[Finding]] | None = None
    """For `patchbay doctor`, which runs with or without a gateway, and changes nothing."""
    read: Callable[[S, str, str], Coroutine[None, None, str]] | None = None
    """For an agent, likewise: given a folder on its side and a path in it, that file's text, or none if it is missing.

    It raises Gone if there is no such folder. Without it, the agent's disk is this machine's.
    """
    guide: Callable[[], Guide] | None = None
    """For `patchbay setup`. A function, so that other commands need not import it."""
    workspace: Callable[[S, str], AbstractAsyncContextManager[tuple[Workspace, str]]] | None = None
    """For `patchbay doctor`, and an agent on another disk: given a folder there, its workspace and its full path."""
    find_agents: Callable[[], Sequence[FoundAgent]] | None = None
    """For `patchbay init` and `patchbay setup`, which offer to add them."""

"""The parts that every stage shares, wired together once."""

from collections.abc import Iterable

from bindings.bindings import Bindings
from bindings.builders import Builders, Seats
from bindings.ids import Conversation, derive_id
from bindings.sessions import Session, Sessions, SessionSummary
from bindings.store import Store, Transaction
from gateway.contracts.agent import Agent
from gateway.contracts.cards import Card
from gateway.contracts.channel import Channel
from gateway.contracts.digest import Contribution
from gateway.contracts.errors import PatchbayError, Refused
from gateway.contracts.health import Health
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.sessions.history import History
from gateway.sessions.queue import TurnQueue
from gateway.sessions.requests.approvals import Approvals
from gateway.sessions.requests.paused import PausedCommands
from gateway.sessions.requests.store import Desk
from gateway.state.audit import Audit
from gateway.state.faults import contained
from gateway.state.inbox import Inbox
from gateway.state.leases import Leases
from gateway.state.outbox import KEEP_UNFINISHED, Envelope, Outbox
from gateway.state.tickets import Tickets
from gateway.state.tokens import LOCAL, Tokens
from gateway.state.wakeups import Wakeups
from gateway.toolkit.commands import Registry
from gateway.toolkit.masking import Masker
from gateway.turns.hooks import Hooks


class Core:
    def __init__(self, settings: Settings, store: Store, mask: Masker, holder: str) -> None:
        self.settings, self.store, self.mask = settings, store, mask
        self.local_token_id = LOCAL + holder
        self.url = ""
        """Our own address, once we listen."""
        self.channels: dict[str, Channel] = {}
        self.agents: dict[str, Agent] = {}
        self.contributions: dict[str, Contribution] = {}
        self.commands = Registry()
        self.hooks = Hooks()
        self.tokens, self.tickets = Tokens(store), Tickets(store)
        self.audit = Audit(store, settings.retention, mask)
        self.wakeups = Wakeups(store)
        self.leases = Leases(store, self.wakeups, holder, settings.timing.lease)
        self.sessions = Sessions(store)
        self.bindings = Bindings(store)
        self.builders, self.seats = Builders(store), Seats(store)
        self.access = Access(settings, self.channels, self.bindings, store)
        self.inbox = Inbox(store, settings.limits)
        self.queue = TurnQueue(store)
        self.history = History(store, settings.timezone, settings.retention)
        self.outbox = Outbox(store, mask)
        self.desk = Desk(store, self.outbox, mask, settings.timing)
        self.paused = PausedCommands(store, self.desk, self.inbox)
        self.approvals = Approvals(store)

    @property
    def workspace(self) -> str:
        return self.settings.workspace or "."

    @property
    def default_agent(self) -> Agent:
        return next(iter(self.agents.values()))

    def agent_for(self, project: str, category: str) -> Agent:
        """A number names a project, which wins over its category."""
        assigned = [(each, server) for server, names in self.settings.projects.servers.items() for each in names]
        numbered = {each: each.lstrip("#").zfill(20) for each, _ in assigned if each.lstrip("#").isdecimal()}
        found = [server for each, server in assigned if project and numbered.get(each) == project.zfill(20)]
        found += [server for each, server in assigned if each not in numbered and each.lower() == category.lower()]
        return self.server(found[0]) if found else self.default_agent

    def server(self, name: str) -> Agent:
        default = self.default_agent.name
        if not (agent := self.agents.get(f"{default}.{name}")):
            raise Refused(f"projects.servers.{name} names no server. Add [{default}.servers.{name}] with its url.")
        return agent

    def agent_of(self, session: Session) -> Agent:
        if session.agent not in self.agents:
            raise Refused(f"This session's agent, {session.agent}, is no longer set up. Start another with `!new`.")
        return self.agents[session.agent]

    async def folder_of(self, session: Session) -> str:
        """Where to ask the agent what it offers. An assistant's own folder is made only by its first prompt."""
        return await self.agent_of(session).check_folder(
            self.workspace if session.kind == "assistant" else session.folder
        )

    async def adopt(self, tx: Transaction, agent: Agent, summary: SessionSummary) -> Session:
        """Our record of a session that the agent has, followed from now on."""
        key = await self.sessions.key_of(agent.name, summary.remote_id)
        if not (session := await self.sessions.get(key) if key else None):
            session = Session(
                key=derive_id(agent.name, summary.remote_id),
                agent=agent.name,
                remote_id=summary.remote_id,
                folder=summary.folder,
                title=self.mask(summary.title),
            )
            self.sessions.add(tx, session)
        if not await self.queue.turns(session) and not await self.bindings.of_session(session.key):
            session = self.sessions.update(tx, session, cursor=await agent.join(session))
        return session

    async def tell(self, tx: Transaction, key: str, card: Card, places: Iterable[Conversation] = ()) -> None:
        """Post a card once per key. With no places, it goes where each owner last wrote."""
        for place in list(places) or await self.access.owners_homes():
            id = derive_id(key, place.key)
            with tx.once(id, KEEP_UNFINISHED):
                self.outbox.show(tx, Envelope(id=id, conversation=place), card)

    def health(self) -> dict[str, dict[str, Health]]:
        return {
            "channels": {name: self._health_of(channel) for name, channel in self.channels.items()},
            "agents": {name: self._health_of(agent) for name, agent in self.agents.items()},
        }

    def _health_of(self, part: Channel | Agent) -> Health:
        try:
            with contained(part.name):
                return self.mask(part.health())
        except PatchbayError as error:
            return Health(state="down", detail=self.mask(str(error)))

"""Starting a session for a conversation, or taking on one that an agent has already."""

import time

from bindings.bindings import Binding, BindingStore
from bindings.builders import ChatAssignmentStore
from bindings.ids import derive_id
from bindings.sessions import Session, SessionStore, SessionSummary
from bindings.store import Transaction
from gateway.contracts.agent import Agent
from gateway.contracts.commands import Call
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access, require_role
from gateway.sessions.agents import Agents
from gateway.sessions.assistants import new_assistant
from gateway.sessions.finder import Addressee, Bound, SessionFinder
from gateway.sessions.queue import TurnQueue
from gateway.state.whereabouts import API_CHANNEL
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker

OUTSIDE = "outside:"
"""Before the id that it is listed with, it names a session that Patchbay does not follow yet."""


class SessionStarter(Component):
    _settings: Settings
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _bindings: BindingStore
    _assignments: ChatAssignmentStore
    _access: Access
    _queue: TurnQueue
    _finder: SessionFinder

    async def bound_or_new(self, call: Call, known: Addressee | None = None) -> Bound:
        """The conversation's session, once the person is known to be allowed to work in it."""
        if call.message.starts_session:
            return self.start(call, self._agents.root)
        if found := known.bound if known else await self._finder.bound(call):
            await self._access.require(call.person, "member", found[1], call.conversation)
            return found
        return await self.start_assistant(call) or self.start(call, self._agents.root)

    async def assistant_for(self, call: Call) -> Session | None:
        """A new one, if this is a phone's direct conversation or a category's chat. A terminal is for coding."""
        if not self._settings.assistant.enabled or call.conversation.channel == API_CHANNEL:
            return None
        assignment = None if call.message.direct else await self._assignments.at(call.conversation)
        if (category := assignment.category if assignment else "") or call.message.direct:
            return new_assistant(call, category, self._agents, self._settings.assistant.model)
        return None

    def start(self, call: Call, folder: str, previous: Binding | None = None, agent: Agent | None = None) -> Bound:
        session = Session(
            key=derive_id(call.id, "session"),
            agent=(agent or self._agents.default).name,
            folder=folder,
            started_by=call.person.id,
        )
        self._sessions.add(call.tx, session)
        return self.bind(call, session, previous), session

    async def start_assistant(self, call: Call, previous: Binding | None = None) -> Bound | None:
        """If this conversation is one that has an assistant."""
        place = call.conversation.parent
        if not (session := await self.assistant_for(call)):
            return None
        require_role(call.person, "member")
        # Threads are in lanes of their own, so two could get here at once.
        await self._bindings.expect_as_it_is(call.tx, place)
        if previous:
            self._bindings.unbind(call.tx, previous)
        assignment = await self._assignments.at(place)
        binding = Binding(
            conversation=place,
            session=session.key,
            by_owner=assignment is not None,
            level=previous.level if previous else "normal",
            trigger=assignment.trigger if assignment else "all",
        )
        self._sessions.add(call.tx, session)
        self._bindings.bind(call.tx, binding)
        return binding, session

    def bind(self, call: Call, session: Session, previous: Binding | None) -> Binding:
        whole_channel = not call.message.direct and not call.conversation.thread
        require_role(call.person, "owner" if whole_channel else "member")
        if previous and previous.conversation == call.conversation:
            self._bindings.unbind(call.tx, previous)
        binding = Binding(
            conversation=call.conversation,
            session=session.key,
            by=call.person.id,
            by_owner=call.person.role == "owner",
            level=previous.level if previous else "normal",
            trigger="mention" if whole_channel else "all",
            since=(previous.since if previous.session == session.key else time.time()) if previous else 0,
        )
        self._bindings.bind(call.tx, binding)
        return binding

    async def folder(self, call: Call) -> str:
        """Where new work from this conversation belongs: with its coding session, if the person may see that."""
        session = await self._finder.session(call)
        if session and session.kind != "assistant" and await self._access.shows(call, session):
            return session.folder
        return self._agents.root

    async def adopt(self, tx: Transaction, agent: Agent, summary: SessionSummary) -> Session:
        """Our record of a session that the agent has, followed from now on."""
        key = await self._sessions.key_of(agent.name, summary.remote_id)
        if not (session := await self._sessions.get(key) if key else None):
            session = Session(
                key=derive_id(agent.name, summary.remote_id),
                agent=agent.name,
                remote_id=summary.remote_id,
                folder=summary.folder,
                title=self._mask(summary.title),
            )
            self._sessions.add(tx, session)
        if not await self._queue.turns(session) and not await self._bindings.of_session(session.key):
            session = self._sessions.update(tx, session, cursor=await agent.join(session))
        return session

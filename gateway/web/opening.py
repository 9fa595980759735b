"""Giving an editor its conversation for a session or a folder. Each person has one such conversation per session."""

import itertools
import posixpath
import secrets

from aiohttp import web

from bindings.bindings import Binding, BindingStore
from bindings.builders import BuilderStore
from bindings.ids import Conversation, derive_id
from bindings.sessions import KEEP_UNUSED, Session, SessionStore
from bindings.store import Store, Transaction
from gateway.contracts.api import Opened, Opening
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.projects.builder_sessions import BuilderSessions
from gateway.projects.projects import Projects
from gateway.sessions.access import Access, require_role
from gateway.sessions.agents import Agents
from gateway.sessions.listing import SessionLister
from gateway.sessions.queue import TurnQueue
from gateway.sessions.starter import OUTSIDE, SessionStarter
from gateway.state.whereabouts import conversation_of
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web import folders
from gateway.web.channel import EDITOR, name_of


class ConversationOpener(Component):
    _store: Store
    _mask: Masker
    _agents: Agents
    _sessions: SessionStore
    _bindings: BindingStore
    _builders: BuilderStore
    _access: Access
    _queue: TurnQueue
    _starter: SessionStarter
    _lister: SessionLister
    _projects: Projects
    _builder_sessions: BuilderSessions

    async def open(self, request: web.Request, person: Person) -> Opened:
        opening, tx = Opening.model_validate_json(await request.read()), Transaction()
        if opening.session:
            session = await self._session(tx, person, opening.session)
            conversation, folder = await self._join(tx, person, session), session.folder
        elif person.role == "owner":
            conversation, folder = await self._open_folder(tx, person, folders.parts_of(opening.folder))
        else:  # only an owner chooses folders, so the first prompt starts a session at the workspace root
            conversation, folder = _conversation(person, opening.folder), self._agents.root
        await self._store.commit(tx)
        return Opened(conversation=name_of(conversation), folder=folder)

    async def _session(self, tx: Transaction, person: Person, key: str) -> Session:
        session = await self._sessions.get(key)
        if key.startswith(OUTSIDE):
            require_role(person, "owner")
            for each in (await self._lister.all()).sessions:
                if each.id == key.removeprefix(OUTSIDE):
                    session = await self._starter.adopt(tx, each.agent, each.summary)
        if not session or not await self._access.may_see(person, session, conversation_of(person, EDITOR)):
            raise Refused("You have no such session. Choose one from the list.")
        if session.kind == "assistant":
            raise Refused("An assistant stays in its own conversation. Choose another session.")
        return session

    async def _open_folder(self, tx: Transaction, person: Person, parts: list[str]) -> tuple[Conversation, str]:
        found = folders.builder_of(parts, await self._builders.all())
        if found and (session := await self._sessions.get(found[0].session)):
            return await self._join(tx, person, session), posixpath.join(session.folder, *found[1])

        conversation = _conversation(person, *parts)
        located, binding = f"located:{conversation.key}", await self._bindings.find(conversation)
        # Remembered, so that prompts can be queued while the agent is away.
        if binding and (folder := await self._store.redis.get(located)):
            return conversation, folder
        root = await self._agents.default.check_folder(self._agents.root)
        folder = await folders.locate(self._agents.default, root, parts)
        if not binding and (builder := await self._builder_sessions.working_in(folder)):  # as through a link
            return await self._join(tx, person, builder), folder
        tx.put(located, folder, KEEP_UNUSED)
        if not binding:
            session = await self._new_session(person, root, folder)
            binding = Binding(conversation=conversation, session=session.key, by_owner=True, by=person.id)
            with self._bindings.when_unbound(tx, conversation):  # two windows may open it at once
                self._sessions.add(tx, session)
                self._bindings.bind(tx, binding)
        return conversation, folder

    async def _new_session(self, person: Person, root: str, folder: str) -> Session:
        agent, listed = self._agents.default, await self._projects.recall()
        session = Session(key=secrets.token_hex(10), agent=agent.name, folder=folder, started_by=person.id)
        if not (project := folders.project_of(posixpath.relpath(folder, root), listed.projects if listed else ())):
            return session
        brief = [f"This folder belongs to project {project.id}: {project.title}"]
        brief += [f"The {kind} is at {root}/{path}" for kind, path in project.files.items()]
        title = self._mask(f"{project.id} {project.title}")
        return session.but(project=project.id, title=title, brief="\n".join(brief))

    async def _join(self, tx: Transaction, person: Person, session: Session) -> Conversation:
        for binding in await self._bindings.of_session(session.key):
            name = name_of(binding.conversation)
            if name.startswith(f"{EDITOR}-") and binding.conversation == conversation_of(person, name):
                return binding.conversation
        # An earlier one may have moved on to another session, with `!new` or `!attach`.
        for attempt in itertools.count():
            if not await self._bindings.find(conversation := _conversation(person, session.key, attempt)):
                break
        self._bindings.bind(tx, Binding(conversation=conversation, session=session.key, by_owner=False, by=person.id))
        self._queue.wake(tx, session)
        self._queue.look_outside(tx, session)
        return conversation


def _conversation(person: Person, *subject: object) -> Conversation:
    return conversation_of(person, f"{EDITOR}-{derive_id(*subject)}")

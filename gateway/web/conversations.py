"""The routes of one conversation."""

import time

from aiohttp import web

from bindings.bindings import BindingStore
from bindings.ids import Conversation, derive_id
from bindings.sessions import Session
from bindings.store import Store, Transaction
from gateway.contracts.api import Accepted, ConversationState, NewMessage, Transcript
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import PatchbayError
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access, require_role
from gateway.sessions.agents import Agents
from gateway.sessions.context import keep_context
from gateway.sessions.prompts import Prompts
from gateway.state.inbox import Inbox
from gateway.state.whereabouts import conversation_of
from gateway.toolkit.commands import parse_command
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.auth import CREDENTIAL
from gateway.web.channel import ApiChannel
from gateway.web.limits import check_message, count_uploads
from gateway.web.route import conversation_name
from gateway.web.transcript import Transcripts

EVENTS_IN_TRANSCRIPT = 400


class Conversations(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _agents: Agents
    _inbox: Inbox
    _bindings: BindingStore
    _access: Access
    _prompts: Prompts
    _api: ApiChannel
    _transcripts: Transcripts

    async def send(self, request: web.Request, person: Person) -> Accepted:
        conversation, limits = conversation_of(person, conversation_name(request)), self._settings.limits
        new = NewMessage.model_validate_json(await request.read())
        check_message(new, limits)
        id, tx = derive_id(conversation.key, new.id), Transaction()
        attachments = tuple(self._api.keep_upload(tx, f"{id}:{n}", file) for n, file in enumerate(new.files))
        # A repeat was taken already, and may itself be what filled the queue.
        if attachments and not await self._api.has_upload(attachments[0]):
            await self._require_room(person, conversation, new)
            await count_uploads(self._store, tx, person, new, limits)
        if new.context:
            keep_context(tx, id, new.context)
        if tx.steps:
            await self._store.commit(tx)
        message = Inbound(
            id=id,
            conversation=conversation,
            sender=person.id,
            text=new.text,
            attachments=attachments,
            direct=True,
            pressed=new.pressed,
            question=new.question,
            reply_to=new.reply_to,
            credential=request[CREDENTIAL],
        )
        await self._inbox.submit(message)
        return Accepted(cause=id)

    async def state(self, request: web.Request, person: Person) -> ConversationState:
        name = conversation_name(request)
        conversation = conversation_of(person, name)
        session, cursor = await self._session(person, conversation), await self._api.cursor(person)
        return ConversationState(
            person=person.name,
            folder=session.folder if session else self._agents.root,
            title=session.title if session else "",
            cursor=cursor,
            live=await self._api.live(conversation),
            missed=await self._api.missed(person, name, cursor),
        )

    async def transcript(self, request: web.Request, person: Person) -> Transcript:
        name = conversation_name(request)
        conversation = conversation_of(person, name)
        session = await self._session(person, conversation)
        bindings = await self._bindings.of_session(session.key) if session else []
        since = next((each.since for each in bindings if each.conversation == conversation), 0)
        # Read before the turns, so that one which ends meanwhile is not shown both running and ended.
        recent = await self._api.recent(person, name, EVENTS_IN_TRANSCRIPT)
        live = await self._api.live(conversation)
        return Transcript(
            title=session.label if session else "",
            folder=session.folder if session else self._agents.root,
            elsewhere=tuple(sorted({binding.conversation.channel for binding in bindings} - {conversation.channel})),
            entries=await self._transcripts.entries(conversation, session, since, recent, live),
        )

    async def warnings(self, request: web.Request, person: Person) -> tuple[str, ...]:
        session = await self._session(person, conversation_of(person, conversation_name(request)))
        try:
            agent = self._agents.of(session) if session else self._agents.default
            warnings = await agent.warnings(await agent.check_folder(session.folder if session else self._agents.root))
        except PatchbayError as error:
            warnings = [str(error)]
        return self._mask(tuple(warnings)) if person.role == "owner" else ()

    async def _require_room(self, person: Person, conversation: Conversation, new: NewMessage) -> None:
        require_role(person, "member")
        session = None if parse_command(new.text) else await self._session(person, conversation)
        await self._prompts.require_room(person, session, time.time())

    async def _session(self, person: Person, conversation: Conversation) -> Session | None:
        _, session = await self._bindings.find_with_session(conversation)
        return session if await self._access.may_see(person, session, conversation) else None

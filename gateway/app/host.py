"""The core, as one adapter sees it."""

import posixpath
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Literal, NewType, TypeVar

from bindings.bindings import BindingStore
from bindings.ids import Conversation, derive_id
from bindings.store import Store, Transaction
from gateway.contracts.adapter import Job
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.channel import Channels, Inbound
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person, Role
from gateway.contracts.requests import Ask
from gateway.contracts.settings import Settings
from gateway.delivery.failures import report_bounce
from gateway.projects.pulls.reports import PullReports
from gateway.sessions.access import NO_ACCESS, Access
from gateway.sessions.agents import Agents
from gateway.sessions.health import HealthReport
from gateway.sessions.notices import Notices
from gateway.sessions.prompts import Prompts
from gateway.sessions.requests.cards import headline, headline_is_whole, request_card
from gateway.sessions.requests.replies import as_command, takes_yes_or_no
from gateway.sessions.requests.request import request_id
from gateway.sessions.requests.store import RequestStore
from gateway.sessions.starter import SessionStarter
from gateway.state.faults import storage_errors
from gateway.state.inbox import Inbox
from gateway.state.leases import Lease, Leases
from gateway.state.message import Bounce
from gateway.state.outbox import KEEP_UNFINISHED, Envelope, Outbox
from gateway.state.wakeups import wake
from gateway.state.whereabouts import Whereabouts, conversation_of
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.reading import CommandReader

T = TypeVar("T")
AdapterName = NewType("AdapterName", str)

_LEASE: ContextVar[Lease | None] = ContextVar("lease", default=None)
"""That of the job which is running, so that a gateway that has lost it writes nothing more."""


class AdapterHost(Component):
    _settings: Settings
    _store: Store
    _mask: Masker
    _leases: Leases
    _channels: Channels
    _agents: Agents
    _whereabouts: Whereabouts
    _inbox: Inbox
    _outbox: Outbox
    _bindings: BindingStore
    _access: Access
    _requests: RequestStore
    _health: HealthReport
    _notices: Notices
    _starter: SessionStarter
    _prompts: Prompts
    _pull_reports: PullReports
    _reader: CommandReader
    _name: AdapterName

    @property
    def settings(self) -> Settings:
        return self._settings

    async def submit(self, message: Inbound) -> None:
        with storage_errors():
            if message.reaction and not await self._is_an_answer(message):
                await self._note_presence(message)
            else:
                await self._inbox.submit(message)

    async def notify(
        self, key: str, card: Card, to: Conversation | None = None, *, replies: str = "", under: str = ""
    ) -> None:
        async with self._writing(is_news=True) as tx:
            # By key alone, since where an owner last wrote can change between two attempts.
            with tx.once(derive_id(self._name, "notice", key, to and to.key), KEEP_UNFINISHED):
                for place in await self._places(to):
                    envelope = self._notice(key, place).but(replies=replies)
                    thread = await self._thread_of(self._notice(under, place)) if under else None
                    self._outbox.show(tx, envelope.but(conversation=thread or place), card)

    async def ask(self, ask: Ask, to: Conversation | None = None, *, role: Role = "owner", quiet: bool = False) -> None:
        desk = self._requests
        async with self._writing(is_news=True) as tx:
            if not await desk.get(request_id(self._name, ask.id)):
                places = [] if quiet else await self._places(to)
                desk.open(tx, (await desk.draft(self._name, ask)).but(role=role), places)

    async def request_row(self, ask_id: str) -> Row | None:
        with storage_errors():
            request = await self._requests.get(request_id(self._name, ask_id))
        if not request or request.outcome:
            return None
        ask = self._mask(request.ask)
        # Nobody should allow what they have not seen.
        answers = request_card(request.but(ask=ask)).actions if headline_is_whole(ask) else ()
        show = Action(label=f"Show {request.code}", command=f"inbox {request.id}")
        return Row(
            text=f"**{request.code}** {headline(self._mask(request.remaining))}",
            state="asking",
            actions=(show,),
            menu=answers,
        )

    async def view(self, sender: str, direct: Conversation, command: str) -> Card:
        message = Inbound(id=secrets.token_hex(10), conversation=direct, sender=sender, text=f"!{command}", direct=True)
        with storage_errors():
            await self._inbox.caught_up(direct)
            await self._access.refresh()
            if not (person := self._access.identify(message)):
                raise Refused(NO_ACCESS)
            return await self._reader.read(person, message)

    async def folder(self, call: Call) -> str:
        with storage_errors():
            folder = await self._starter.folder(call)
        return (
            posixpath.normpath(folder) if posixpath.isabs(folder) else await self._agents.default.check_folder(folder)
        )

    async def start(self, call: Call, agent: str, prompt: str, *, name: str, options: str = "") -> None:
        await self._prompts.start_with(call, agent, prompt, name=name, options=options)

    async def report_pull(self, url: str, state: Literal["open", "merged", "closed"], branch: str) -> None:
        async with self._writing() as tx:
            self._pull_reports.report(tx, url, state, branch)

    async def changed(self, *commands: str) -> None:
        async with self._writing() as tx:
            for command in commands:
                wake(tx, "views", command)

    async def is_first(self, key: str) -> bool:
        key, claim = f"adapter:{self._name}:first:{key}", secrets.token_hex(8)
        async with self._writing() as tx:
            tx.do("SET", key, claim, "NX", "EX", KEEP_UNFINISHED)
        with storage_errors():
            return bool(await self._store.redis.get(key) == claim)

    async def withdraw(self, ask_id: str, outcome: str) -> None:
        async with self._writing() as tx:
            request = await self._requests.get(request_id(self._name, ask_id))
            if request and not request.outcome:
                self._requests.close(tx, request, outcome)

    async def undelivered(
        self, conversation: Conversation, ref: str, reason: str, *, hold: bool = False, again: bool = False
    ) -> None:
        bounce = Bounce(reason=self._mask(reason), then="hold" if hold else "post" if again else "set aside")
        with storage_errors():
            await report_bounce(self._store, self._outbox, conversation, ref, bounce)

    async def conversations(self, channel: str, since: float, count: int) -> list[Conversation]:
        with storage_errors():
            return await self._bindings.active(channel, since, count)

    async def senders(self, channel: str) -> dict[str, Person]:
        with storage_errors():
            await self._access.refresh()
        return self._access.senders(channel)

    async def is_pairing(self, channel: str, sender: str) -> bool:
        with storage_errors():
            return await self._inbox.is_pairing(channel, sender)

    async def recall(self, key: str) -> str | None:
        with storage_errors():
            value: str | None = await self._store.redis.get(f"adapter:{self._name}:{key}")
            return value

    async def remember(self, key: str, value: str, keep: int) -> None:
        async with self._writing() as tx:
            tx.put(f"adapter:{self._name}:{key}", value, keep)

    def conceal(self, secret: str) -> None:
        self._mask.add(secret)

    def mask(self, value: T) -> T:
        return self._mask(value)

    async def lead(self, name: str, job: Job) -> None:
        async def under(lease: Lease) -> None:
            _LEASE.set(lease)
            await job()

        await self._leases.lead(f"adapter:{self._name}:{name}", under)

    @asynccontextmanager
    async def _writing(self, *, is_news: bool = False) -> AsyncIterator[Transaction]:
        """News is new input, which a full Redis refuses."""
        with storage_errors():
            tx = lease.transaction() if (lease := _LEASE.get()) else Transaction()
            tx.needs_room = is_news
            yield tx
            await self._store.commit(tx)

    def _notice(self, key: str, place: Conversation) -> Envelope:
        return Envelope(id=derive_id(self._name, "notice", key, place.key), conversation=place)

    async def _thread_of(self, root: Envelope) -> Conversation | None:
        place, channel = root.conversation, self._channels.get(root.conversation.channel)
        if channel and channel.abilities.threads and not place.thread and await self._outbox.card_of(root):
            return await self._outbox.thread_under(root)
        return None

    async def _places(self, to: Conversation | None) -> list[Conversation]:
        if to:
            return [to]
        await self._access.know_everyone()
        spares = [await self._spare_place(owner) for owner in self._access.owners]
        return list(dict.fromkeys([*await self._notices.owners_homes(), *filter(None, spares)]))

    async def _spare_place(self, owner: Person) -> Conversation | None:
        """Somewhere else while their home's channel is down, since the news may be of that very outage."""
        working = {name for name, health in self._health.read()["channels"].items() if health.state != "down"}
        if (channel := (await self._whereabouts.home_of(owner)).channel) in working:
            return None
        homes = await self._whereabouts.homes_of(owner)
        if channel != self._name:  # others read a shared chat, so it gets only that channel's own news
            homes.pop("shared", None)
        return next((place for place in homes.values() if place.channel in working), conversation_of(owner, "terminal"))

    async def _is_an_answer(self, reaction: Inbound) -> bool:
        target = await self._outbox.sent_as(reaction.conversation, reaction.reply_to)
        request = await self._requests.get(target.request) if target and target.request else None
        if not request or request.outcome or not takes_yes_or_no(request):
            return False
        return as_command(request, reaction.text) is not None

    async def _note_presence(self, reaction: Inbound) -> None:
        if person := self._access.identify(reaction):
            async with self._writing() as tx:
                self._outbox.release(tx, reaction.conversation)
                self._whereabouts.note_writer(tx, person, reaction.conversation)

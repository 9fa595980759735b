"""`/api/v1/events`. Only messages are stored and resumed: the rest is sent afresh on each connection."""

import asyncio
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress

from aiohttp import web
from redis.exceptions import RedisError

from gateway.contracts.api import Overview, ViewsEvent
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.sessions.agents import Agents
from gateway.sessions.finder import SessionFinder
from gateway.sessions.queue import TurnQueue
from gateway.state import activity
from gateway.state.wakeups import Wakeups
from gateway.state.whereabouts import conversation_of
from gateway.toolkit.commands import CommandRegistry
from gateway.toolkit.components import Component
from gateway.toolkit.tasks import wait_for
from gateway.web.auth import Auth
from gateway.web.channel import EDITOR, ApiChannel
from gateway.web.overview import Overviews
from gateway.web.route import conversation_name

KEEP_ALIVE = 15
"""Limit (api, seconds): Silence on the event stream before a comment is sent to keep it open."""


class Streams(Component):
    _wakeups: Wakeups
    _api: ApiChannel
    _auth: Auth
    _new_changes: Callable[[Person, asyncio.Event, ExitStack], "ViewChanges"]

    async def follow(self, request: web.Request, person: Person) -> web.StreamResponse:
        name = conversation_name(request) if "conversation" in request.query else None
        after = request.headers.get("Last-Event-ID") or await self._api.cursor(person)
        if not re.fullmatch(r"[0-9]{1,18}-[0-9]{1,18}", after):
            raise Refused("Last-Event-ID is not one of ours. Leave it out to start from now.")
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        )
        await response.prepare(request)
        more = asyncio.Event()
        with (
            suppress(ConnectionError, RedisError),  # the client reconnects
            self._wakeups.listen("events", lambda whose: more.set() if whose in (None, person.id) else None),
            ExitStack() as listening,
        ):
            changes = None if name else self._new_changes(person, more, listening)
            while await self._auth.person(request) == person:  # a token can be revoked, or a role changed
                more.clear()
                events = await self._api.events(person, after)
                messages = [(at, event) for at, where, event in events if name in (None, where)]
                for at, event in messages:  # one by one, since each can have megabytes of files
                    await response.write(_event("message", await self._api.as_sent(event), at).encode())
                after = events[-1][0] if events else after
                lines = await changes.events(after) if changes else []
                if lines or not messages:
                    await response.write(("".join(lines) or ":\n\n").encode())
                if messages and name:
                    await self._api.mark_seen(conversation_of(person, name), after)
                await wait_for(more, KEEP_ALIVE)
        return response


class ViewChanges(Component):
    """Collects wake-ups for one stream, and passes on those that concern its person."""

    _wakeups: Wakeups
    _agents: Agents
    _commands: CommandRegistry
    _finder: SessionFinder
    _queue: TurnQueue
    _overviews: Overviews
    _person: Person
    _more: asyncio.Event
    _listening: ExitStack

    def __post_init__(self) -> None:
        self._stale: set[str] = set()
        self._activity: set[str] = set()
        self._progress: set[str] = set()
        self._overview: Overview | None = None
        self._listening.enter_context(self._wakeups.listen("views", self._on_views))
        self._listening.enter_context(self._wakeups.listen(activity.STEPS_TOPIC, self._on_progress))
        for topic in (activity.TOPIC, *(self._queue.of_agent(agent).name for agent in self._agents)):
            self._listening.enter_context(self._wakeups.listen(topic, self._on_activity))

    def _on_views(self, command: str | None) -> None:
        families = self._commands.names(self._person)
        self._stale.update(families if command is None else [command] * (command.partition(" ")[0] in families))
        self._more.set()

    def _on_activity(self, key: str | None) -> None:
        self._activity.add(key or "")
        self._more.set()

    def _on_progress(self, key: str | None) -> None:
        if key:
            self._progress.add(key)
            self._more.set()

    async def events(self, position: str) -> list[str]:
        commands, keys, self._stale, self._activity = self._stale, self._activity, set(), set()
        progress, self._progress, lines = self._progress, set(), []
        for session, _, turn in (key.partition(" ") for key in progress):
            if await self._concerns_them(session):
                commands.add(activity.steps_command(session, turn))
        if any([await self._concerns_them(key) for key in keys]):
            commands.update(activity.CORE_VIEWS)
            if (now := await self._overviews.of(self._person)) != self._overview:
                self._overview = now
                lines.append(_event("overview", now.to_json(), position))
        if commands:
            lines.append(_event("views", ViewsEvent(commands=tuple(sorted(commands))).to_json(), position))
        return lines

    async def _concerns_them(self, key: str) -> bool:
        session, _, name = key.partition(" ")
        if self._person.role == "owner" or name == self._person.id or not (session or name):
            return True
        return bool(await self._finder.visible(self._person, session, conversation_of(self._person, EDITOR)))


def _event(kind: str, data: str, position: str) -> str:
    return f"id: {position}\nevent: {kind}\ndata: {data}\n\n"

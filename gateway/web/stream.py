"""`/api/v1/events`. Only messages are stored and resumed: the rest is sent afresh on each connection."""

import asyncio
import re
from contextlib import ExitStack, suppress

from aiohttp import web
from redis.exceptions import RedisError

from gateway.app.core import Core
from gateway.contracts.api import Overview, ViewsEvent
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.state import activity
from gateway.state.tasks import wait_for
from gateway.web.auth import Auth
from gateway.web.channel import EDITOR, ApiChannel, conversation_of
from gateway.web.overview import overview
from gateway.web.route import conversation_name

KEEP_ALIVE = 15


class Streams:
    def __init__(self, core: Core, channel: ApiChannel, auth: Auth) -> None:
        self._core, self._channel, self._auth = core, channel, auth

    async def follow(self, request: web.Request, person: Person) -> web.StreamResponse:
        name = conversation_name(request) if "conversation" in request.query else None
        after = request.headers.get("Last-Event-ID") or await self._channel.cursor(person)
        if not re.fullmatch(r"[0-9]{1,18}-[0-9]{1,18}", after):
            raise Refused("Last-Event-ID is not one of ours. Leave it out to start from now.")
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        )
        await response.prepare(request)
        more = asyncio.Event()
        with (
            suppress(ConnectionError, RedisError),  # the client reconnects
            self._core.wakeups.listen("events", lambda whose: more.set() if whose in (None, person.id) else None),
            ExitStack() as listening,
        ):
            changes = None if name else _Changes(self._core, person, more, listening)
            while await self._auth.person(request) == person:  # a token can be revoked, or a role changed
                more.clear()
                events = await self._channel.events(person, after)
                lines = [_event("message", event, at) for at, where, event in events if name in (None, where)]
                after = events[-1][0] if events else after
                lines += await changes.events(after) if changes else []
                await response.write(("".join(lines) or ":\n\n").encode())
                if lines and name:
                    await self._channel.mark_seen(conversation_of(person, name), after)
                await wait_for(more, KEEP_ALIVE)
        return response


class _Changes:
    """Collects wake-ups for one stream, and passes on those that concern its person."""

    def __init__(self, core: Core, person: Person, more: asyncio.Event, listening: ExitStack) -> None:
        self._core, self._person, self._more = core, person, more
        self._commands: set[str] = set()
        self._activity: set[str] = set()
        self._progress: set[str] = set()
        self._overview: Overview | None = None
        listening.enter_context(core.wakeups.listen("views", self._on_views))
        listening.enter_context(core.wakeups.listen(activity.STEPS_TOPIC, self._on_progress))
        for topic in (activity.TOPIC, *(core.queue.of_agent(agent).name for agent in core.agents)):
            listening.enter_context(core.wakeups.listen(topic, self._on_activity))

    def _on_views(self, command: str | None) -> None:
        families = self._core.commands.names(self._person)
        self._commands.update(families if command is None else [command] * (command.partition(" ")[0] in families))
        self._more.set()

    def _on_activity(self, key: str | None) -> None:
        self._activity.add(key or "")
        self._more.set()

    def _on_progress(self, key: str | None) -> None:
        if key:
            self._progress.add(key)
            self._more.set()

    async def events(self, position: str) -> list[str]:
        commands, keys, self._commands, self._activity = self._commands, self._activity, set(), set()
        progress, self._progress, lines = self._progress, set(), []
        for session, _, turn in (key.partition(" ") for key in progress):
            if await self._concerns_them(session):
                commands.add(activity.steps_command(session, turn))
        if any([await self._concerns_them(key) for key in keys]):
            commands.update(activity.CORE_VIEWS)
            if (now := await overview(self._core, self._person)) != self._overview:
                self._overview = now
                lines.append(_event("overview", now.to_json(), position))
        if commands:
            lines.append(_event("views", ViewsEvent(commands=tuple(sorted(commands))).to_json(), position))
        return lines

    async def _concerns_them(self, key: str) -> bool:
        session, _, name = key.partition(" ")
        if self._person.role == "owner" or name == self._person.id or not (session or name):
            return True
        editor = conversation_of(self._person, EDITOR)
        return await self._core.access.may_see(self._person, await self._core.sessions.get(session), editor)


def _event(kind: str, data: str, position: str) -> str:
    return f"id: {position}\nevent: {kind}\ndata: {data}\n\n"

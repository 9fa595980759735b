"""The routes of `/api/v1`, and the one guard that they all pass."""

from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from gateway.contracts import api
from gateway.contracts.people import Person
from gateway.contracts.settings import Settings
from gateway.state.whereabouts import Whereabouts
from gateway.toolkit.components import Component
from gateway.toolkit.masking import Masker
from gateway.web.auth import Auth
from gateway.web.conversations import Conversations
from gateway.web.limits import with_body
from gateway.web.logins import Logins
from gateway.web.markup import markup
from gateway.web.openapi import document
from gateway.web.opening import ConversationOpener
from gateway.web.overview import Overviews
from gateway.web.reading import CommandReader
from gateway.web.replies import json_reply, refusal, refusing
from gateway.web.route import PREFIX, Route
from gateway.web.stream import Streams
from gateway.web.timeline import TURNS, Timelines

NO_TOKEN = "The token is missing or wrong. Make one with `patchbay token create PERSON --api`."


class Api(Component):
    _settings: Settings
    _mask: Masker
    _whereabouts: Whereabouts
    _auth: Auth
    _overviews: Overviews
    _timelines: Timelines
    _conversations: Conversations
    _command_reader: CommandReader
    _opener: ConversationOpener
    _streams: Streams
    _logins: Logins

    def __post_init__(self) -> None:
        talk, reader, one = self._conversations, self._command_reader, "/conversations/{conversation}"
        get, post = partial(Route, "GET"), partial(Route, "POST")
        logins, of_agent = self._logins, {"agent": "Its name, if it is not the default one"}
        self.table = [
            post("/conversations", "Get the conversation for a session or a folder", self._opener.open, api.Opening),
            get(one, "Read what is running, open and unseen there", talk.state),
            post(
                f"{one}/messages",
                "Send a prompt or a command. It is safe to repeat with the same id",
                talk.send,
                api.NewMessage,
                megabytes=self._settings.limits.attachment_mb * 2 + 1,
                status=202,
            ),
            get(f"{one}/transcript", "Read the last turns and messages", talk.transcript),
            get(f"{one}/warnings", "Start the agent, and list what is amiss with it", talk.warnings),
            get(
                f"{one}/card",
                "Run a command that only reads",
                reader.card,
                query={"command": "Without the leading `!`"},
            ),
            get(
                f"{one}/diff",
                "Compare a document's two sides. The card's one file is a unified diff",
                reader.diff,
                query={
                    "before": "The document's `before`",
                    "read": "The document's `read`",
                    "name": "The document's `name`, for the patch's headers",
                },
            ),
            get(
                "/sessions/{session}",
                "Read a session's timeline, without joining it",
                self._timelines.read,
                query={"last": f"How many ended turns, by default {TURNS}"},
            ),
            get("/requests", "Read the oldest open requests in full", self._overviews.whole_requests),
            post("/markdown", "Parse Markdown into a tree that is safe to show", markup, api.Markdown),
            get(
                "/events",
                "Follow `message`, `overview` and `views` events, resuming after `Last-Event-ID`",
                self._streams.follow,
                query={"conversation": "Only the messages of this one"},
                events=api.MessageEvent | api.Overview | api.ViewsEvent,
            ),
            get("/overview", "Read what is working and asking", self._overview),
            get("/commands", "List the commands open to the person", reader.commands),
            get("/views", "List the views open to the person", reader.views),
            get("/login/agents", "List the agents that can be logged in, the default first", logins.agents),
            get("/login/methods", "List an agent's ways to log in", logins.methods, query=of_agent),
            post("/login/check", "Try an agent's login with one short prompt", logins.check, query=of_agent),
            post("/login/begin", "Begin a login, and learn what the person must do", logins.begin, api.LoggingIn),
            post("/login/finish", "Wait for the provider, and try the login", logins.finish, api.LoggingIn),
            post("/presence", "Say that the person is active in an editor", self._presence, status=204),
            get("/openapi.json", "Read the OpenAPI document", self._document),
        ]

    def routes(self) -> list[web.RouteDef]:
        return [web.route(route.method, PREFIX + route.path, self._guarded(route)) for route in self.table]

    def _guarded(self, route: Route) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            if not (person := await self._auth.person(request)):
                return refusal(401, NO_TOKEN)
            if route.takes:
                request = await with_body(request, route.megabytes)
            given = await route.handle(request, person)
            return given if isinstance(given, web.StreamResponse) else json_reply(route.status, given)

        return refusing(self._mask, guarded)

    async def _overview(self, _: web.Request, person: Person) -> api.Overview:
        return await self._overviews.of(person)

    async def _presence(self, _: web.Request, person: Person) -> None:
        if person.is_at_least("member"):
            await self._whereabouts.note_at_desk(person)

    async def _document(self, _: web.Request, __: Person) -> dict[str, object]:
        return document(self.table)

"""The Bolt app. It acknowledges only when a listener returns, and a listener returns only when the input is stored."""

import asyncio
import re
from collections import defaultdict
from contextlib import suppress

import structlog
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult

from adapters.slack import inbound
from adapters.slack.api import Api, Json
from adapters.slack.backfill import Backfill
from adapters.slack.blocks import FORM, caption_of, form
from adapters.slack.cursor import BackfillCursor
from adapters.slack.errors import NotInChannel
from adapters.slack.home import HomeTab
from adapters.slack.manifest import SHORTCUT
from adapters.slack.responses import ResponseUrls
from adapters.slack.shortcut import Shortcut, too_old
from adapters.slack.status_line import StatusLine
from bindings.ids import Conversation
from gateway.contracts.adapter import Host
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import PatchbayError, Refused

log = structlog.get_logger()

RETRY_HEADER = "x-slack-retry-num"
_ANY = re.compile("")
_CATCH_UP_SECONDS, _ASKING_SECONDS = 1.5, 0.7
"""Slack wants its acknowledgement within 3."""


class Listeners:
    def __init__(
        self,
        api: Api,
        host: Host,
        cursor: BackfillCursor,
        backfill: Backfill,
        responses: ResponseUrls,
        home: HomeTab,
        status_line: StatusLine,
    ) -> None:
        self._api, self._host = api, host
        self._cursor, self._backfill, self._responses = cursor, backfill, responses
        self._home, self._status_line, self._shortcut = home, status_line, Shortcut(api, host)
        self._arrival_order: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def app(self) -> AsyncApp:
        app = AsyncApp(
            name="patchbay",
            process_before_response=True,
            authorize=_one_workspace,
            request_verification_enabled=False,  # the webhook does it, before the body is parsed
            ignoring_self_events_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        app.event(_ANY)(self._on_event)  # an event with no listener would not be acknowledged
        app.command(_ANY)(self._on_slash_command)
        app.action(_ANY)(self._on_press)
        app.view(_ANY)(self._on_form)
        app.shortcut(_ANY)(self._on_shortcut)
        app.error(_log_failure)
        return app

    async def _on_event(self, event: Json, request: AsyncBoltRequest) -> None:
        match event:
            case {"type": "message" | "app_mention"}:
                await self._on_message(event, late=request.headers.get(RETRY_HEADER, ["0"])[0] != "0")
            case {"type": "reaction_added"}:
                await self._on_reaction(event)
            case {"type": "app_home_opened", "tab": "home"}:
                self._home.draw_soon(event["user"], event["channel"])
            case {"type": "agent_session_stopped"}:
                await self._submit(stop := inbound.from_stop_button(event))
                await self._status_line.refresh(stop.conversation)

    async def _on_message(self, event: Json, *, late: bool) -> None:
        place = event["channel"]
        where = inbound.conversation(place, inbound.thread_of(event))
        deadline = asyncio.get_running_loop().time() + _CATCH_UP_SECONDS
        try:
            async with self._arrival_order[place]:
                if message := inbound.from_event(event, bot_user := await self._api.bot_user(), late=late):
                    await self._catch_up(where, deadline)
                    await self._host.submit(message)
                    if inbound.gained_a_mention(event, message, bot_user):  # it may be from before we were invited
                        await self._host.submit(message.but(change=""))
                    await self._cursor.note_place(place)
        except BaseException:
            self._backfill.missed(where)  # Slack's retries may run out before we can store again
            raise

    async def _on_reaction(self, event: Json) -> None:
        if thumb := inbound.thumb_in(event, await self._api.bot_user()):
            item = event["item"]  # it does not say which thread the message is in
            with suppress(Refused):
                found = await self._api.call("conversations.replies", channel=item["channel"], ts=item["ts"], limit=1)
                await self._submit(inbound.from_reaction(event, thumb, inbound.thread_of(found["messages"][0])))

    async def _on_slash_command(self, ack: AsyncAck, body: Json) -> None:
        message = inbound.from_slash_command(body)
        if message.direct and await self._is_between_others(message.conversation.place):
            message = message.but(direct=False)
        await self._submit(message, response_url=body.get("response_url", ""))
        await ack()

    async def _is_between_others(self, dm: str) -> bool:
        """A slash command also comes from a DM between two people, where nothing of ours could be sent later."""
        try:
            async with asyncio.timeout(_ASKING_SECONDS):
                await self._api.call("conversations.history", channel=dm, limit=1)
        except (TimeoutError, PatchbayError) as error:
            return isinstance(error, NotInChannel)
        return False

    async def _on_press(self, ack: AsyncAck, body: Json) -> None:
        message = inbound.from_press(body)
        if message and (caption := caption_of(body["actions"][0])):
            view = form(caption, inbound.form_context(message))
            await self._api.call("views.open", trigger_id=body["trigger_id"], view=view)
        elif message:
            await self._submit(message)
        if dm := inbound.home_dm(body):
            self._home.draw_soon(body["user"]["id"], dm)
        await ack()

    async def _on_shortcut(self, ack: AsyncAck, body: Json) -> None:
        if body.get("callback_id") == SHORTCUT:
            await self._shortcut.open_form(body)
        await ack()

    async def _on_form(self, ack: AsyncAck, body: Json) -> None:
        kind = body["view"].get("callback_id")
        if kind == FORM:
            await self._submit(inbound.from_form(body))
        elif kind == SHORTCUT:
            if not (message := await self._shortcut.message_from(body)):
                await ack(response_action="errors", errors=too_old())
                return
            await self._submit(message)
        await ack()

    async def _submit(self, message: Inbound, response_url: str = "") -> None:
        deadline = asyncio.get_running_loop().time() + _CATCH_UP_SECONDS
        async with self._arrival_order[message.conversation.place]:
            await self._catch_up(message.conversation, deadline)
            await self._responses.keep(message.id, response_url)
            await self._host.submit(message)

    async def _catch_up(self, where: Conversation, deadline: float) -> None:
        """Let what was missed there go first, if it can be had in time."""
        with suppress(TimeoutError, PatchbayError):
            async with asyncio.timeout_at(deadline):
                await self._backfill.catch_up(where)


async def _one_workspace() -> AuthorizeResult:
    """Keeps Bolt from calling Slack by itself, and from using OAuth when it sees SLACK_CLIENT_ID."""
    return AuthorizeResult(enterprise_id=None, team_id=None)


async def _log_failure(error: Exception) -> None:
    log.warning("slack input not acknowledged", error=str(error), exc_info=not isinstance(error, PatchbayError))

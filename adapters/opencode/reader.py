"""Reading the truth about a session from what OpenCode has stored."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from adapters.opencode import limits, transcript, wire
from adapters.opencode.client import Client, Json, ServerError
from adapters.opencode.stream import EventStream
from adapters.opencode.workdirs import with_workdir
from bindings.sessions import Session
from gateway.contracts.agent import Prompt, Said, Snapshot
from gateway.contracts.errors import Gone, Unavailable
from gateway.contracts.requests import Ask
from gateway.toolkit.paging import Page, pages

FIRST_PAGE, LATER_PAGES = 3, 40


class SessionReader:
    """A cursor is the time, on OpenCode's clock, at which the last reported message was created."""

    def __init__(self, client: Client, stream: EventStream) -> None:
        self._client, self._stream = client, stream

    async def inspect(self, session: Session, prompt: Prompt) -> Snapshot:
        try:
            busy, messages = await asyncio.gather(
                self._client.get("/session/status", session.folder),
                self._messages(session.remote_id, session, until=lambda message: transcript.starts(message, prompt)),
            )
        except ServerError as error:  # a failed read says nothing about the turn, which may well be running
            raise Unavailable("OpenCode cannot read this session at the moment.") from error
        if not messages or not transcript.starts(messages[0], prompt):
            return Snapshot(state="absent")
        if len(messages) == 1 and not messages[0]["parts"] and session.remote_id not in busy:
            return Snapshot(state="absent")  # its words are stored after it, and OpenCode can die in between
        everything = messages + await self._of_subagents(session, messages, since=transcript.created(messages[0]))
        if session.remote_id in busy:
            return Snapshot(
                state="working",
                asks=await self._asks(session, messages, busy),
                steps=transcript.steps(messages, session.folder),
                calls=transcript.calls(everything),
                unpriced=transcript.unpriced(everything),
                limit=limits.awaited(session.remote_id, busy, everything),
                is_taken_over=transcript.is_taken_over(messages),
            )
        return transcript.ending(messages, prompt).but(
            limit=limits.given_up_on(messages),
            steps=transcript.steps(everything, session.folder),
            changes=transcript.changes(everything, session.folder),
            cost=sum(dollars for _, dollars in transcript.calls(everything)),
            unpriced=transcript.unpriced(everything),
            context=transcript.context(messages),
            cursor=str(transcript.created(messages[-1])),
        )

    async def join(self, session: Session) -> str:
        # Messages first: if the turn ends in between, it is not reported; a finished one is never repeated.
        messages = await self._messages(session.remote_id, session.but(cursor=""), until=transcript.is_a_prompt)
        if not messages:
            return ""
        if session.remote_id in await self._client.get("/session/status", session.folder):
            return str(transcript.created(messages[0]) - 1)
        return str(transcript.created(messages[-1]))

    async def outside_prompt(self, session: Session) -> Prompt | None:
        for message in await self._messages(session.remote_id, session):
            if transcript.is_from_outside(message):
                id, at = message["info"]["id"], transcript.created(message) / 1000
                return Prompt(id=id, at=at, text=transcript.text_of(message), kind="outside")
        return None

    async def transcript(self, session: Session) -> list[Said]:
        return [
            Said(
                by_agent=message["info"]["role"] != "user",
                at=transcript.created(message) / 1000,
                text=transcript.text_of(message),
                steps=transcript.steps([message], session.folder),
            )
            for message in await self._messages(session.remote_id, session.but(cursor=""))
        ]

    async def has(self, session: Session, prompt: Prompt) -> bool:
        with suppress(Gone):
            path = f"/session/{session.remote_id}/message/{transcript.message_id(prompt)}"
            return bool((await self._client.get(path, session.folder))["parts"])
        return False

    async def _messages(
        self, remote_id: str, session: Session, until: Callable[[Json], bool] = lambda _: False
    ) -> list[Json]:
        """Those after the session's cursor, oldest first, reading back no further than one that `until` accepts."""

        async def read(before: str | None) -> Page[Json, str]:
            query: Json = {"limit": LATER_PAGES, "before": before} if before else {"limit": FIRST_PAGE}
            page = await self._client.call("GET", f"/session/{remote_id}/message", session.folder, query=query)
            return page.json(), page.headers.get("x-next-cursor")

        found: list[Json] = []
        async for page in pages(read):
            for message in reversed(page):
                if transcript.created(message) <= int(session.cursor or 0):
                    return found[::-1]
                found.append(message)
                if until(message):
                    return found[::-1]
        return found[::-1]

    async def _of_subagents(self, session: Session, messages: list[Json], since: int) -> list[Json]:
        found = []
        for child in transcript.children(messages):
            with suppress(Gone):
                theirs = await self._messages(child, session.but(cursor=str(since)))
                found += theirs + await self._of_subagents(session, theirs, since)
        return found

    async def _asks(self, session: Session, messages: list[Json], busy: Json) -> tuple[Ask, ...]:
        ours = {message["info"]["id"] for message in messages}

        async def is_open(asked: Json) -> bool:
            """Requests of an aborted turn stay listed."""
            if asked["sessionID"] == session.remote_id:
                return "tool" not in asked or asked["tool"]["messageID"] in ours
            return asked["sessionID"] in busy and await self._stream.root_of(asked["sessionID"]) == session.remote_id

        permissions, questions = await asyncio.gather(
            self._client.get("/permission", session.folder), self._client.get("/question", session.folder)
        )
        still_open = [asked for asked in (*permissions, *questions) if await is_open(asked)]
        return tuple(
            wire.permission(asked, session.folder, by_subagent=asked["sessionID"] != session.remote_id)
            if "permission" in asked
            else wire.question(asked, by_subagent=asked["sessionID"] != session.remote_id)
            for asked in [await with_workdir(self._client, asked, session.folder) for asked in still_open]
        )

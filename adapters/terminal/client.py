"""One conversation, over the gateway's API. Sending and following both outlast a restart of the gateway."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx
from httpx_sse import aconnect_sse
from pydantic import TypeAdapter, ValidationError

from gateway.contracts.api import (
    ADDRESS_FILE,
    TOKEN_FILE,
    Accepted,
    CommandInfo,
    ConversationState,
    MessageEvent,
    NewMessage,
)
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.backoff import Backoff

T = TypeVar("T")
HOW_TO_START = "Start one with `patchbay serve`, or run `patchbay` to start one and chat."
TIMEOUT = httpx.Timeout(5, read=45)  # three missed heartbeats


@dataclass(frozen=True)
class Address:
    url: str
    token: str


def local_address(state_dir: Path) -> Address:
    try:
        return Address(*((state_dir / name).read_text().strip() for name in (ADDRESS_FILE, TOKEN_FILE)))
    except FileNotFoundError:
        raise Unavailable(f"No gateway is running. {HOW_TO_START}") from None
    except OSError as error:
        raise Refused(f"Cannot read {error.filename}: {error.strerror}. Run this as the gateway's user.") from error


class Client:
    def __init__(self, http: httpx.AsyncClient, locate: Callable[[], Address], conversation: str) -> None:
        self.conversation = conversation
        self._http = http
        self._locate = locate  # asked for every call, since a restarted gateway may have another port
        self._path = f"/conversations/{conversation}"

    async def state(self) -> ConversationState:
        return await self._call(ConversationState, self._path)

    async def warnings(self) -> list[str]:
        return await self._call(list[str], f"{self._path}/warnings")

    async def commands(self) -> list[CommandInfo]:
        return await self._call(list[CommandInfo], "/commands")

    async def send(self, text: str, files: Sequence[File] = ()) -> str:
        """Try until the gateway has stored it. Returns the cause that its responses will carry."""
        message = NewMessage(id=uuid.uuid4().hex, text=text, files=tuple(files))
        backoff = Backoff(longest=2)
        while True:
            try:
                return (await self._call(Accepted, f"{self._path}/messages", message)).cause
            except Unavailable:
                await asyncio.sleep(backoff.next())

    async def follow(self, cursor: str, on_connection: Callable[[bool], None]) -> AsyncIterator[MessageEvent]:
        """Every message after the cursor, once. `on_connection` hears whether the gateway can be reached."""
        backoff = Backoff(longest=2)
        while True:
            try:
                with self._reaching("/events") as (url, headers):
                    headers["Last-Event-ID"] = cursor
                    query = {"conversation": self.conversation}
                    async with aconnect_sse(self._http, "GET", url, params=query, headers=headers) as stream:
                        await _check(stream.response)
                        on_connection(True)
                        backoff.reset()
                        async for event in stream.aiter_sse():
                            if event.event == "message" and event.data:
                                cursor = event.id
                                yield MessageEvent.model_validate_json(event.data)
            except Unavailable:
                on_connection(False)
            await asyncio.sleep(backoff.next())

    async def _call(self, reply: type[T], path: str, message: NewMessage | None = None) -> T:
        method, body = ("POST", message.model_dump(mode="json")) if message else ("GET", None)
        with self._reaching(path) as (url, headers):
            response = await self._http.request(method, url, json=body, headers=headers)
            await _check(response)
            return TypeAdapter(reply).validate_json(response.content)

    @contextmanager
    def _reaching(self, path: str) -> Iterator[tuple[str, dict[str, str]]]:
        address = self._locate()
        try:
            yield f"{address.url}/api/v1{path}", {"Authorization": f"Bearer {address.token}"}
        except httpx.TransportError as error:
            raise Unavailable(f"No gateway answers at {address.url}. {HOW_TO_START}") from error
        except (ValidationError, httpx.InvalidURL) as error:
            raise Refused(f"{address.url} is not a Patchbay gateway of this version. Check the address.") from error


async def _check(response: httpx.Response) -> None:
    if response.is_success:
        return
    await response.aread()
    try:
        reason = str(response.json()["error"])
    except (ValueError, LookupError, TypeError):
        reason = f"{response.url} answered {response.status_code}. Check the address, and the gateway's log."
    raise Unavailable(reason) if response.is_server_error else Refused(reason)

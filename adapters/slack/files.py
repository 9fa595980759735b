"""Files to and from Slack."""

import json
import time

import aiohttp

from adapters.slack.api import Api, Json
from adapters.slack.content import STUB, attachment_of
from adapters.slack.errors import check_reply, failure, network_errors
from adapters.slack.markup import to_mrkdwn
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import File
from gateway.contracts.channel import Attachment, Outgoing
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.network import read_at_most, repeatable

FILE_HOSTS = ("files.slack.com", "files-origin.slack.com")
_TIMEOUT = aiohttp.ClientTimeout(total=60, connect=5, sock_read=20)
_KEEP_SECONDS = 7 * DAY
_SECONDS_TO_APPEAR = 10


class Files:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host

    async def upload(self, message: Outgoing, file: File) -> str:
        """Returns the file's id. Nobody sees the file before the last call."""
        slot = await self._api.call("files.getUploadURLExternal", filename=file.name, length=len(file.content))
        with repeatable(), network_errors():
            async with self._api.http.post(slot["upload_url"], data=file.content, timeout=_TIMEOUT) as response:
                await check_reply("the upload", response)
        # An upload carries no metadata, so its id is all that `find` can go by.
        await self._host.remember(f"upload:{message.id}", json.dumps([slot["file_id"], time.time()]), _KEEP_SECONDS)
        await self._api.call(
            "files.completeUploadExternal",
            files=[{"id": slot["file_id"], "title": file.name}],
            channel_id=message.conversation.place,
            thread_ts=message.conversation.thread or None,
            initial_comment=to_mrkdwn(message.card.text.strip()) or None,  # the label on a possible repeat
        )
        return str(slot["file_id"])

    async def find(self, message: Outgoing, history: list[Json]) -> str | None:
        upload = await self._host.recall(f"upload:{message.id}")
        if not upload:
            return None
        file_id, shared_at = json.loads(upload)
        if any(file.get("id") == file_id for item in history for file in item.get("files", ())):
            return str(file_id)
        if time.time() < shared_at + _SECONDS_TO_APPEAR:
            raise Unavailable("Slack may still be processing the file.", retry_after=2)
        return None

    async def described(self, stub: str) -> Attachment:
        return attachment_of((await self._api.call("files.info", file=stub.removeprefix(STUB)))["file"])

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        attachment = await self.described(attachment.ref) if attachment.ref.startswith(STUB) else attachment
        if not self._api.trusts(attachment.ref, *FILE_HOSTS):
            raise Refused("That file is not stored in this Slack workspace. Upload a copy instead.")
        with repeatable(), network_errors():
            async with self._api.http.get(attachment.ref, timeout=_TIMEOUT, middlewares=[self._sign_in]) as response:
                if response.status in (404, 410):
                    raise Refused("That file is no longer in Slack. Upload it again.")
                if response.status != 200:
                    raise failure("the download", response.status, response.headers, {})
                refusal = f"That file is over the limit of {max_bytes:,} bytes. Send a smaller one."
                content = await read_at_most(response.content.iter_any(), max_bytes, refusal)
        # Without the scope, Slack sends its sign-in page. The size tells that from an HTML file that was shared.
        if response.content_type == "text/html" and len(content) != attachment.size:
            raise Refused("Slack would not hand over the file. Give the app the `files:read` scope and reinstall it.")
        return content

    async def _sign_in(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        """At each hop: Enterprise Grid redirects to a second host that needs the token, and no other may see it."""
        if self._api.trusts(str(request.url), *FILE_HOSTS):
            request.headers["Authorization"] = f"Bearer {self._api.token}"
        return await send(request)

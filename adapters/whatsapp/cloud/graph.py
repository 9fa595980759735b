"""Meta's Graph API: never retried here, and failing only with the contract's errors."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import httpx

from adapters.whatsapp.cloud.errors import NotOnTestList, Problem, failure, foreign
from adapters.whatsapp.identities import spellings
from adapters.whatsapp.settings import CloudSettings
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.toolkit.network import LOOPBACK, read_at_most, repeatable
from gateway.toolkit.service import NO_REUSE

Json = dict[str, Any]

_PRODUCT = {"messaging_product": "whatsapp"}
_MEDIA_HOSTS = (".fbsbx.com", ".facebook.com", ".whatsapp.net")


class GraphApi:
    def __init__(self, settings: CloudSettings) -> None:
        self._settings, self._number = settings, settings.phone_number_id
        self._url = httpx.URL(settings.api_url)
        self._listed_as: dict[str, str] = {}

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=self._url,
            headers={"Authorization": f"Bearer {self._settings.token.get_secret_value()}"},
            timeout=httpx.Timeout(30, connect=5),
            limits=NO_REUSE,
            trust_env=self._url.host not in LOOPBACK,
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def check(self) -> None:
        with repeatable():
            await self._call("GET", self._number, params={"fields": "id"})

    async def send(self, address: str, content: Json, note: str) -> str:
        """Returns the message's id. `note` comes back in its statuses."""
        *first, last = dict.fromkeys([self._listed_as.get(address, address), *spellings(address)])
        for spelling in first:
            with suppress(NotOnTestList):
                return await self._send_as(address, spelling, content, note)
        return await self._send_as(address, last, content, note)

    async def _send_as(self, address: str, spelling: str, content: Json, note: str) -> str:
        number, _, server = spelling.partition("@")
        to = {"to": f"+{number}"} if server else {"recipient": address}
        body = _PRODUCT | {"recipient_type": "individual", "biz_opaque_callback_data": note} | to | content
        match await self._call("POST", f"{self._number}/messages", json=body):
            case {"messages": [{"id": str(id)}]}:
                self._listed_as[address] = spelling
                return id
        raise foreign(200)

    async def show_typing(self, message_id: str) -> None:
        body = _PRODUCT | {"status": "read", "message_id": message_id, "typing_indicator": {"type": "text"}}
        await self._call("POST", f"{self._number}/messages", json=body, timeout=5)

    async def upload(self, file: File) -> str:
        form = {"data": _PRODUCT | {"type": file.mime}, "files": {"file": (file.name, file.content, file.mime)}}
        with repeatable():
            match await self._call("POST", f"{self._number}/media", **form):
                case {"id": str(id)}:
                    return id
            raise foreign(200)

    async def download(self, media_id: str, max_bytes: int) -> bytes:
        with repeatable(), _network_errors():
            # The address lasts five minutes, so it is asked for only now.
            media = await self._call("GET", media_id, params={"phone_number_id": self._number})
            url = httpx.URL(str(media.get("url", "")))
            if not self._may_have_token(url):
                raise Refused("WhatsApp gave no address of its own for that file. Send it again.")
            async with self._http.stream("GET", url) as response:
                if response.status_code != 200:
                    raise Unavailable(f"WhatsApp answered HTTP {response.status_code}. Send the file again.")
                refusal = f"That file is over the {max_bytes / 2**20:.3g} MB limit. Send a part of it."
                return await read_at_most(response.aiter_bytes(), max_bytes, refusal)

    def _may_have_token(self, url: httpx.URL) -> bool:
        is_the_api = (url.scheme, url.netloc) == (self._url.scheme, self._url.netloc)
        return is_the_api or (url.scheme == "https" and url.host.endswith(_MEDIA_HOSTS))

    async def _call(self, method: str, path: str, **options: Any) -> Json:
        with _network_errors():
            response = await self._http.request(method, path, **options)
        with suppress(ValueError, RecursionError):
            match response.json():
                case dict(body) if response.is_success:
                    return body
                case {"error": {"code": int(code)} as problem} if code != response.status_code:  # or a proxy's JSON
                    raise failure(Problem.model_validate(problem), response.status_code)
        raise foreign(response.status_code)


@contextmanager
def _network_errors() -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError) as error:
        raise Unavailable("WhatsApp cannot be reached. Check the network and any proxy.") from error
    except httpx.HTTPError as error:
        raise Uncertain("The connection to WhatsApp failed. If this goes on, check the network.") from error

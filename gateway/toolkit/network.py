"""What the adapters' HTTP clients have in common, whichever library they use."""

from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager

from gateway.contracts.errors import Refused, Unavailable, Uncertain

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def local_url(host: str, port: int) -> str:
    """Where this machine reaches a server that listens there."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


@contextmanager
def repeatable() -> Iterator[None]:
    """For what does no harm when done twice, so that nobody needs to look first."""
    try:
        yield
    except Uncertain as error:
        raise Unavailable(str(error)) from error


async def read_at_most(chunks: AsyncIterable[bytes], max_bytes: int, refusal: str) -> bytes:
    content = bytearray()
    async for chunk in chunks:
        content += chunk
        if len(content) > max_bytes:
            raise Refused(refusal)
    return bytes(content)

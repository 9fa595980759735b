"""What the adapters' HTTP clients share."""

import pytest

from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.toolkit.network import local_url, read_at_most, repeatable


@pytest.mark.parametrize(
    ("host", "reached"), [("0.0.0.0", "127.0.0.1"), ("::", "[::1]"), ("::1", "[::1]"), ("localhost", "localhost")]
)
def test_a_server_on_every_address_is_reached_on_loopback(host, reached):
    assert local_url(host, 8470) == f"http://{reached}:8470"


@pytest.mark.parametrize(("raised", "seen"), [(Uncertain, Unavailable), (Unavailable, Unavailable), (Refused, Refused)])
def test_what_can_be_repeated_is_never_in_doubt(raised, seen):
    with pytest.raises(seen, match="why") as caught, repeatable():
        raise raised("why")
    assert caught.type is seen


async def test_reading_stops_at_the_limit():
    async def chunks(count):
        for _ in range(count):
            yield b"ab"

    assert await read_at_most(chunks(2), 4, "Too big.") == b"abab"
    with pytest.raises(Refused, match="Too big"):
        await read_at_most(chunks(10**12), 4, "Too big.")

"""What stops a gateway from starting, and how that is said."""

import asyncio
import socket

import pytest

from gateway.config.state_dir import claim
from gateway.contracts.api import ADDRESS_FILE, TOKEN_FILE
from gateway.contracts.errors import Refused


async def test_a_second_gateway_in_one_state_dir_is_refused_and_the_first_goes_on(start, tmp_path):
    first = await start()
    with pytest.raises(Refused, match=r"already running in .*`patchbay chat`"):
        await start()

    assert (tmp_path / ADDRESS_FILE).exists()
    assert "You are" in await first.ask("!whoami")


async def test_a_busy_port_is_named_and_leaves_the_state_dir_free(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(Refused, match=rf"127.0.0.1:{port}: Address already in use. Change \[http\] port"):
            await start(http={"port": port})

    await start()
    assert (tmp_path / ADDRESS_FILE).exists()


async def test_a_state_dir_that_cannot_be_made_is_named(start, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Refused, match="Set state_dir"):
        await start(state_dir=tmp_path / "file" / "state")


async def test_two_people_with_one_identity_are_refused(start):
    with pytest.raises(Refused, match=r"people\.max and people\.mia have the same memory id"):
        await start(people={"mia": {"memory": "42"}, "max": {"memory": " 42 "}})


async def test_the_state_dir_and_the_token_are_private(start, tmp_path):
    await start(state_dir=(folder := tmp_path / "state"))
    assert [path.stat().st_mode & 0o077 for path in (folder, folder / TOKEN_FILE)] == [0, 0]


def test_a_gateway_keeps_its_name_across_restarts_and_shares_it_with_no_other(tmp_path):
    names = []
    for folder in ("one", "one", "two"):
        with claim(tmp_path / folder) as name:
            names.append(name)
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize("ticks", range(0, 32, 4))
async def test_a_gateway_stops_at_any_moment_of_its_start(start, ticks):
    memory = await start()
    for _ in range(ticks):
        await asyncio.sleep(0)
    await memory.stop()
    assert asyncio.all_tasks() == {asyncio.current_task()}

"""Waiting for an event, a change of one step, and finding a program."""

import asyncio

import pytest

from gateway.contracts.cards import Card
from gateway.toolkit.operations import one_step
from gateway.toolkit.programs import find_program
from gateway.toolkit.tasks import wait_for


async def test_a_wait_ends_quietly_with_its_time_or_its_event():
    event = asyncio.Event()
    await wait_for(event, 0)

    asyncio.get_running_loop().call_soon(event.set)
    await wait_for(event, None)
    assert event.is_set()


@pytest.mark.parametrize("done", ["Done.", Card(text="Done.")])
async def test_a_step_is_taken_only_when_the_change_is_made(done):
    taken = []

    async def step():
        taken.append(True)

    change = one_step("Do it?", step, done, grave=True)
    assert (change.what, change.grave, taken) == ("Do it?", True, [])
    assert (await change.do(), taken) == (Card(text="Done."), [True])


def test_a_program_is_found_by_its_name_or_its_path(tmp_path, monkeypatch):
    (program := tmp_path / "tool").touch(mode=0o755)
    for variable in ("HOME", "PATH"):
        monkeypatch.setenv(variable, str(tmp_path))

    assert [find_program(typed) for typed in ("tool", "~/tool")] == [str(program)] * 2
    assert [find_program(typed) for typed in ("other", "~no-such-user/tool")] == [None, None]

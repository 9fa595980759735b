import asyncio

import pytest

from gateway.state.tasks import together


async def test_steps_overlap_and_all_end_before_the_first_in_order_is_raised():
    second_failed, ended = asyncio.Event(), []

    async def first():
        await second_failed.wait()
        raise KeyError

    async def second():
        second_failed.set()
        raise ValueError

    async def third():
        await second_failed.wait()
        await asyncio.sleep(0)
        ended.append(True)

    with pytest.raises(KeyError):
        await together(first(), second(), third())
    assert ended

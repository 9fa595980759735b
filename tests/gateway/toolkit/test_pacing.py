"""Spacing out calls."""

import time

from gateway.toolkit.pacing import Pacer


def test_sends_are_spaced_out_after_a_burst_and_each_lane_has_its_own():
    pacer = Pacer(every=6, burst=3)

    assert [pacer.book("sam", now=0) for _ in range(5)] == [0, 0, 0, 6, 12]
    assert pacer.book("mia", now=0) == 0
    assert [pacer.book("sam", now=600) for _ in range(4)] == [0, 0, 0, 6]


def test_a_turn_that_is_refused_is_not_used_up():
    pacer = Pacer(every=1, burst=3)

    assert [pacer.take("sam", now=0) for _ in range(4)] == [0, 0, 0, 1]
    assert [pacer.take("sam", now=1), pacer.take("sam", now=1)] == [0, 1]
    assert [pacer.take("sam", now=99, leave=leave) for leave in (2, 2, 0)] == [0, 1, 0]


def test_a_pause_holds_one_lane_and_is_never_shortened():
    pacer = Pacer(every=1, burst=3)
    pacer.pause("sam", until=30)
    pacer.pause("sam", until=5)

    assert [pacer.take("sam", now=10), pacer.take("mia", now=10), pacer.take("sam", now=30)] == [20, 0, 0]


def test_with_no_spacing_nothing_waits():
    pacer = Pacer(every=0, burst=1)

    assert [pacer.book("sam", now=0) for _ in range(3)] == [0, 0, 0]


async def test_a_near_turn_is_waited_for_and_a_far_one_is_told():
    pacer = Pacer(every=0.01, burst=1)
    assert [await pacer.wait_at_most(60, "sam") for _ in range(3)] == [0, 0, 0]

    pacer.pause("sam", until=time.monotonic() + 3600)
    assert await pacer.wait_at_most(60, "sam") > 60

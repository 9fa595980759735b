"""Rate limits, on a clock that moves only when somebody sleeps."""

from email.utils import formatdate

import httpx
import pytest

from adapters.github.allowance import Allowance
from adapters.github.api import Api
from adapters.github.cache import Cache
from adapters.github.forge import GitHub
from adapters.github.settings import GitHubSettings
from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit.masking import Masker
from tests.contracts.forge import BRANCH
from tests.support.github_api import Reply, refusal
from tests.support.github_limits import Limits

START = 1_900_000_000


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    async def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(github):
    github.clock = Clock()
    github.limits = Limits(github.clock)
    return github.clock


@pytest.fixture
async def forge(github, clock):
    settings = GitHubSettings(**github.settings)
    forge = GitHub(settings, Api(settings, Masker(), lambda: clock.now - START, clock.sleep))
    yield forge
    await forge.api.close()


def follow(pulls, statuses, minutes):
    """Rounds of looks, four at a time, each a call for each of those statuses. With no HTTP, hours are quick."""
    clock, rounds = Clock(), []
    limits, allowance = Limits(clock), Allowance(clock)
    while (began := clock.now) < START + minutes * 60:
        for _ in range(pulls // 4):
            clock.now += allowance.delay()
            for status in statuses * 4:
                allowance.spend("GET")
                limits.admit("GET")
                headers = limits.count(status) | {"Date": formatdate(clock.now, usegmt=True)}
                allowance.note(httpx.Response(status, headers=headers))
        rounds.append(clock.now - began)
        clock.now = max(clock.now, began + 60)
    return limits, rounds


def test_200_that_all_keep_changing_leave_a_reserve_and_are_still_looked_at():
    limits, rounds = follow(200, [200] * 8, minutes=180)

    assert (limits.refused, limits.busiest_hour < 4100, limits.busiest_minute < 800) == (0, True, True)
    assert max(rounds) < 40 * 60


def test_200_that_rest_are_looked_at_every_minute():
    limits, rounds = follow(200, [304] * 3, minutes=5)

    assert (limits.refused, limits.busiest_minute < 800, max(rounds) < 60) == (0, True, True)


def test_a_few_never_wait():
    assert set(follow(8, [200] * 5, minutes=120)[1]) == {0}


async def test_a_look_at_what_has_not_changed_costs_nothing(rig, github, forge, clock):
    number = rig.repo.open(BRANCH)
    rig.repo.check_run(rig.head, "tests", "passed")

    async def look():
        await clock.sleep(60)
        return (
            await forge.recent(rig.path, 0),
            await forge.pull(rig.path, number),
            await forge.checks(rig.path, rig.head),
        )

    await look()
    before, used = await look(), github.limits.used
    assert (await look(), github.limits.used) == (before, used)
    rig.repo.status(rig.head, "lint", "failed")
    assert len((await look())[2]) == 2


async def test_what_the_owner_has_left_is_kept_for_them_and_for_a_merge(rig, github, forge, clock):
    number = rig.repo.open(BRANCH)
    await forge.login()
    github.limits.used = 4500

    await forge.pull(rig.path, number)
    await forge.merge(rig.path, number, rig.head)
    assert clock.now == START
    await forge.pace()
    assert 3600 <= clock.now - START < 3610


@pytest.mark.parametrize(("limits", "wait"), [({"hourly": 1}, 3601), ({"each_minute": 1}, 60)])
async def test_no_call_is_made_until_a_limit_has_passed(github, forge, clock, limits, wait):
    github.limits = Limits(clock, **limits)
    await forge.login()

    for passed in (0, 10):
        await clock.sleep(passed)
        with pytest.raises(Unavailable, match="rate limit") as raised:
            await forge.login()
        assert (raised.value.retry_after, len(github.calls)) == (wait - passed, 2)
    await forge.pace()
    assert await forge.login() == "sam"


async def test_a_limit_that_names_no_time_is_given_longer_each_time(github, forge):
    for wait in (60, 120):
        github.faults["users/get-authenticated"] = Reply(403, {"message": "You have exceeded a secondary rate limit."})
        with pytest.raises(Unavailable) as raised:
            await forge.login()
        assert raised.value.retry_after == wait
        await forge.pace()

    github.faults["users/get-authenticated"] = refusal(403, "Resource protected by organization SAML enforcement.")
    with pytest.raises(Refused, match="SAML"):
        await forge.login()
    assert await forge.login() == "sam"


def test_the_cache_is_bounded_by_count_and_by_size():
    few, small = Cache(most_entries=2), Cache(most_characters=1000)
    for key in range(100):
        few.get(0)
        few.put(key, "etag", "value")
        small.put(key, "etag", "x" * 48)
    small.put("long", "etag", "x" * 100)

    assert [key for key in range(100) if few.get(key)] == [0, 99]
    assert [key for key in (*range(100), "long") if small.get(key)] == list(range(80, 100))

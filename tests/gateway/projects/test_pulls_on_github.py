"""What GitHub adds to the road, against its stand-in: logs, check runs that cannot be read, and cheap looks."""

import pytest

from tests.support.gateway import eventually

TOKEN = "ghp_" + "a" * 36


@pytest.fixture
async def it(proposing, github):
    return await proposing(forge=github, kind="github", check_pulls_every=0.5)


async def test_a_job_that_fails_is_repaired_from_its_log_and_merged(it):
    await it.propose()
    log = "\n".join(["FAIL cart adds up", *(f"step {n}" for n in range(3000)), f"using {TOKEN}", "exit code 1"])
    it.repo.check_run(it.head, "test", "failed", log=log)
    await it.press(await it.news("needs work"), "Fix")
    [prompt] = await eventually(lambda: it.agent.prompts)
    assert all(line in prompt for line in ("FAIL cart adds up", "step 2999", "exit code 1"))
    assert not any(line in prompt for line in ("step 1500\n", TOKEN))

    it.repo.allow_only("rebase")
    it.repo.check_run(it.push({"cart.js": "two\n"}), "test", "passed")
    await it.press(await it.news("is ready to merge"), "Merge")
    await it.news("as committed?")
    assert (it.site.repos / "web/cart.js").read_text() == "two\n"


async def test_a_token_that_cannot_read_check_runs_never_shows_green(it, github):
    await it.stop()
    await it.relaunch(token=github.fine_grained_token)
    card = await it.propose()
    it.repo.status(it.head, "lint", "passed")
    await it.rounds()
    assert "Checks unknown" in card.card.text
    assert not it.told("is ready to merge")
    assert "as its checks are unknown" in await it.answer("!pr merge")


async def test_looks_at_what_has_not_changed_cost_nothing_of_the_hourly_limit(it, github):
    await it.propose()
    await it.green()
    await eventually(lambda: has_read_it_twice(it))
    await it.rounds(1)
    github.calls.clear()
    await it.rounds()
    assert {call[-1] for call in github.calls} == {304}


async def has_read_it_twice(it):
    return len(set((await it.pull()).seen.readings)) == 1

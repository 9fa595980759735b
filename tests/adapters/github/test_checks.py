"""Check runs and their logs."""

import pytest

from gateway.contracts.errors import Refused, Unavailable
from gateway.toolkit import forge_service
from tests.support.github_api import refusal


async def states(rig):
    return {check.name: check.state for check in await rig.forge.checks(rig.path, rig.head)}


async def test_statuses_and_every_page_of_check_runs_count(rig):
    passing, failing = ("success", "neutral", "skipped"), ("failure", "cancelled", "timed_out", "action_required")
    for conclusion in (*failing, *passing, "pending"):
        rig.repo.check_run(rig.head, conclusion, conclusion)
    for name in (shards := [f"shard {number}" for number in range(100)]):
        rig.repo.check_run(rig.head, name, "passed", workflow=None)
    rig.repo.status(rig.head, "deploy", "pending")

    expected = dict.fromkeys((*passing, *shards), "passed") | dict.fromkeys(failing, "failed")
    assert await states(rig) == expected | {"pending": "pending", "deploy": "pending"}


async def test_a_later_run_replaces_only_that_of_its_own_workflow(rig):
    rig.repo.check_run(rig.head, "build", "cancelled")
    suite = rig.repo.check_run(rig.head, "build", "failed")
    assert await states(rig) == {"build": "failed"}

    rig.repo.check_run(rig.head, "build", "passed", workflow="Docs")
    assert await states(rig) == {"CI / build (push)": "failed", "Docs / build (push)": "passed"}

    rig.repo.check_run(rig.head, "build", "passed", suite=suite)
    assert set((await states(rig)).values()) == {"passed"}


async def test_half_of_the_checks_are_never_given_for_all(rig, github):
    rig.repo.status(rig.head, "lint", "passed")
    with pytest.raises(Refused, match=r"Checks unavailable.*fine-grained.*classic"):
        await rig.connect(token=github.fine_grained_token).checks(rig.path, rig.head)

    for operation in ("checks/list-for-ref", "repos/get-combined-status-for-ref"):
        github.faults[operation] = refusal(502, "Server Error")
        with pytest.raises(Unavailable, match=r"Checks unavailable.*502"):
            await states(rig)


async def test_a_jobs_log_comes_from_another_host_without_the_token(rig, github, monkeypatch):
    lines = [f"line {number} ✓" for number in range(60_000)]
    log = "".join(f"2030-01-01T00:00:00.1234567Z {line}\r\n" for line in [*lines, f"token {github.tokens['sam']}"])
    rig.repo.check_run(rig.head, "tests", "failed", log=log)
    [check] = await rig.forge.checks(rig.path, rig.head)

    end = await rig.forge.log(rig.path, check)

    *kept, last = end.splitlines()
    assert (kept, last) == (lines[-len(kept) :], "token [secret]")
    assert 100_000 < len(end.encode()) <= 200_000
    [headers] = github.downloads
    assert github.tokens["sam"] not in str(headers)
    monkeypatch.setattr(forge_service, "LARGEST_LOG", 1_000_000)
    with pytest.raises(Refused, match="limit of 1 MB"):
        await rig.forge.log(rig.path, check)


@pytest.mark.parametrize("workflow", ["CI", None])
async def test_without_a_log_it_gives_what_the_run_reported(rig, workflow):
    rig.repo.check_run(rig.head, "scan", "failed", "1 problem", summary="In sum.py", workflow=workflow)
    [check] = await rig.forge.checks(rig.path, rig.head)

    assert (check.description, await rig.forge.log(rig.path, check)) == ("1 problem", "1 problem\n\nIn sum.py")

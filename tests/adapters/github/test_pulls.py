"""What is particular to GitHub in reading and merging a pull request."""

import time

import pytest
from jsonschema import ValidationError

from adapters.github.settings import addresses
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from gateway.toolkit import forge_service, forge_values
from tests.contracts.forge import BRANCH
from tests.support.github_api import Reply, refusal
from tests.support.github_description import operations


@pytest.mark.parametrize(
    ("given", "api", "remote"),
    [
        ("https://api.github.com/", "https://api.github.com", "git@github.com:Acme/Web.git"),
        ("https://github.com", "https://api.github.com", "ssh://git@ssh.github.com:443/acme/web.git"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com", "acme@acme.ghe.com:acme/web.git"),
        ("https://api.example.com/api/v3/", "https://api.example.com/api/v3", "https://api.example.com/acme/web"),
        ("https://code.example.com", "https://code.example.com/api/v3", "https://code.example.com/acme/web"),
    ],
)
def test_the_site_follows_from_the_api(connect, given, api, remote):
    forge = connect(given)

    assert (addresses(given)[0], forge.repo_at(remote)) == (api, "acme/web")
    assert bool(forge.repo_at("https://github.com/acme/web")) == ("github.com" in given)


async def test_a_conflict_is_unknown_until_github_has_worked_it_out(rig):
    number = rig.repo.open(BRANCH)

    assert [(await rig.forge.pull(rig.path, number)).conflicts for _ in range(2)] == [None, False]


async def test_activity_rests_once_the_last_change_is_old(rig, github):
    number = rig.repo.open(BRANCH)
    github.clock = lambda: time.time() + 5

    assert len({(await rig.forge.pull(rig.path, number)).activity for _ in range(3)}) == 1
    assert github.calls[-1] == ("pulls/get", 304)


async def test_a_long_list_is_read_only_as_far_back_as_is_asked(rig, github, monkeypatch):
    monkeypatch.setattr(
        "adapters.github.forge._LATEST_FIRST", {"state": "all", "sort": "updated", "direction": "desc", "per_page": 2}
    )
    for second in range(1, 8):
        github.clock = lambda second=second: second
        rig.repo.close(rig.repo.open(BRANCH))

    assert [each.number for each in await rig.forge.recent(rig.path, 5)] == [7, 6, 5]
    assert len(github.calls) == 2
    monkeypatch.setattr(forge_values, "MAX_LISTED", 5)
    assert [each.number for each in await rig.forge.recent(rig.path, 0)] == [7, 6, 5, 4, 3]


async def test_a_diff_that_is_too_big_for_either_side_is_refused(rig, monkeypatch):
    number = rig.repo.open(BRANCH)
    monkeypatch.setattr(forge_service, "LARGEST_DIFF", 50)
    with pytest.raises(Refused, match="over the limit"):
        await rig.forge.diff(rig.path, number)

    rig.repo.write(BRANCH, {"big.txt": "line\n" * 20_001})
    with pytest.raises(Refused, match="too big for GitHub"):
        await rig.forge.diff(rig.path, number)


async def test_a_redirect_to_another_server_is_not_followed(rig, github):
    github.faults["pulls/get"] = Reply(301, {"message": "Moved Permanently"}, {"Location": github.store("{}")})

    with pytest.raises(Refused, match="moved elsewhere"):
        await rig.forge.pull(rig.path, 1)
    assert not github.downloads


async def test_a_branch_that_forbids_merge_commits_gets_the_next_method(rig):
    rig.repo.branch_methods, base = ("squash", "rebase"), rig.tip("main")

    assert await rig.merge(rig.repo.open(BRANCH), rig.head) == [base]


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (refusal(409, "Head branch was modified. Review and try the merge again."), Refused, "has moved"),
        (refusal(405, "Base branch was modified. Review and try the merge again."), Unavailable, "base moved"),
        (refusal(405, "At least 1 approving review is required."), Refused, "more approvals"),
        (refusal(405, "Commits must have verified signatures."), Refused, "would not merge it: Commits must"),
        (refusal(502, "Server Error"), Uncertain, "Look at what it shows"),
    ],
)
async def test_what_github_says_at_the_last_moment(rig, github, reply, kind, words):
    github.faults["pulls/merge"] = reply

    with pytest.raises(kind, match=words):
        await rig.merge(rig.repo.open(BRANCH), rig.head)
    assert [name for name, _ in github.calls].count("pulls/merge") == 1


def test_the_description_catches_what_github_would_not_take_or_send():
    described = {operation.name: operation for operation in operations()}
    merge, listing = described["pulls/merge"], described["pulls/list"]
    for wrong in (
        lambda: merge.check_request({}, {}, {"merge_method": "octopus"}),
        lambda: merge.check_request({}, {}, {"force": True}),
        lambda: listing.check_request({}, {"sort": "recentupdate"}, None),
        lambda: listing.reply(200, [{"number": "1"}]),
        lambda: listing.reply(200, [{"mergeable": True}]),
        lambda: merge.reply(418, {}),
    ):
        with pytest.raises((AssertionError, ValidationError)):
            wrong()

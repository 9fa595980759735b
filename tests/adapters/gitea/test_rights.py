import pytest

from gateway.contracts.errors import Refused
from tests.support.gitea import Repo


def add_team(rig, code, member):
    team = {"name": code, "permission": "read", "units_map": {"repo.code": code, "repo.pulls": code}}
    made = rig.server.call(
        "sam", "POST", f"/orgs/{rig.path.split('/')[0]}/teams", team | {"includes_all_repositories": True}
    )
    rig.server.call("sam", "PUT", f"/teams/{made['id']}/members/{member}")


async def test_a_team_that_reads_grants_nothing_and_one_that_writes_does(rig):
    add_team(rig, "read", "eve")

    assert not await rig.forge.can_write(rig.path, "eve")
    with pytest.raises(Refused, match="does not tell this token"):
        await rig.connect(token=rig.server.tokens["kim"]).can_write(rig.path, "eve")

    add_team(rig, "write", "eve")
    assert await rig.forge.can_write(rig.path, "eve")


async def test_a_collaborator_learns_who_writes_to_a_persons_repository(rig):
    repo = Repo(rig.server, rig.server.call("sam", "POST", "/user/repos", {"name": "own"})["full_name"])
    for login, permission in (("kim", "write"), ("eve", "read")):
        repo.call("sam", "PUT", f"/collaborators/{login}", {"permission": permission})
    kim = rig.connect(
        token=rig.server.token("kim", ["write:repository", "read:issue", "read:user", "read:organization"])
    )

    assert [await kim.can_write(repo.path, login) for login in ("sam", "kim", "eve")] == [True, True, False]

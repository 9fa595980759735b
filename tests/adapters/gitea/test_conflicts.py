import httpx

from tests.contracts.forge import BRANCH
from tests.support.workspace import git


def keep_checking(forge):
    """As a busy Gitea answers, for as long as its queue takes."""
    call = forge.api.call

    async def as_while_checking(method, path, *body, **query):
        response = await call(method, path, *body, **query)
        if "/pulls/" not in path:
            return response
        return httpx.Response(200, json=response.json() | {"mergeable": False}, request=response.request)

    forge.api.call = as_while_checking


async def test_a_branch_with_all_of_its_base_is_no_conflict_however_long_gitea_checks(rig):
    number = rig.repo.open(BRANCH)
    keep_checking(rig.forge)
    assert (await rig.forge.pull(rig.path, number)).conflicts is None

    rig.push("main", {"sum.py": "one\nzwei\n"})
    await rig.pull_when(number, conflicts=True)

    git(rig.folder, "checkout", BRANCH)
    git(rig.folder, "merge", "--strategy=ours", "--no-edit", "main")
    git(rig.folder, "push", rig.repo.remote, BRANCH)
    assert (await rig.pull_when(number, head=git(rig.folder, "rev-parse", "HEAD"))).conflicts is None

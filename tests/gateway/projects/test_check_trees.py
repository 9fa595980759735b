"""What makes the files that a result belongs to other files."""

import subprocess
import time
from types import SimpleNamespace

import pytest

from gateway.contracts.settings import RepoSettings
from gateway.projects.checks.trees import Trees
from gateway.projects.ready.repos import Repos
from tests.gateway.projects.conftest import Direct
from tests.support.gateway import eventually
from tests.support.workspace import commit, git

SAME_SIZE_AND_TIME = "cp -p README.md ../was && echo '# wet' >README.md && touch -r ../was README.md"


@pytest.fixture
def after(site):
    """The tree of `web` after a shell command there."""

    async def repos():
        return Repos({"web": RepoSettings(check="true")}, [])

    async def after(command):
        subprocess.run(["sh", "-ec", command], cwd=site.repos / "web", check=True)
        [tree] = await Trees(str, Direct(site), SimpleNamespace(read=repos)).of(str(site.repos / "web"))
        assert tree.snapshot
        return tree

    return after


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
async def test_an_edit_that_git_is_told_not_to_see_counts_and_is_not_committed(after, flag):
    clean = await after("true")
    assert await after(f"git update-index {flag} README.md") == clean
    edited, deleted = await after(SAME_SIZE_AND_TIME), await after("rm README.md")
    assert len({clean.id, edited.id, deleted.id}) == 3
    assert (clean.lacks, edited.lacks, deleted.lacks) == ("", "commit", "commit")
    assert await after("echo '# web' >README.md") == clean


async def test_an_edit_in_a_submodule_is_not_committed(after, site):
    git(site.repos / "web", "-c", "protocol.file.allow=always", "submodule", "add", site.remotes / "ai-dev.git", "lib")
    commit(site.repos / "web", {})
    assert (await after("true")).lacks == "push"
    assert (await after("echo more >>lib/README.md")).lacks == "commit"


async def test_a_lost_store_and_uploads_change_nothing_and_hiding_a_file_does(after):
    first = await after("touch new")
    assert await after("rm -rf .git/patchbay") == first
    assert await after("mkdir -p .patchbay/uploads/a; cd .patchbay/uploads; echo '*' >.gitignore; touch a/b") == first
    assert (await after("mkdir -p .git/info; echo new >>.git/info/exclude")).id != first.id


async def test_the_files_left_out_of_a_sparse_checkout_are_no_change(after, site):
    commit(site.repos / "web", {"far/away": "1"})
    assert (await after("git push -q; git sparse-checkout set near")).lacks == ""


async def test_an_edit_that_keeps_size_and_time_counts_whatever_git_is_set_to_trust(after, site):
    clean = await after("git config core.trustctime false; touch -t 202001010000 README.md")
    await eventually(lambda: time.time() > int((site.repos / "web/README.md").stat().st_ctime) + 1.1)
    assert (await after(SAME_SIZE_AND_TIME)).id != clean.id

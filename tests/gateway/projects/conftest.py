from types import SimpleNamespace

import pytest

from adapters.opencode.workspace import OpenCodeWorkspace
from gateway.contracts.settings import Settings
from gateway.projects.changes.diffs import Diffs
from gateway.projects.changes.marks import Marks
from gateway.projects.git import Git
from gateway.projects.orchestrator import Orchestrator
from gateway.projects.pulls.branches import Branches
from tests.gateway.projects.proposing import Proposing
from tests.support.workspace import go_task


class Direct(Orchestrator):
    def __init__(self, site):
        agents = SimpleNamespace(default=None, of=lambda _: None, workspace_of=lambda _: site)
        super().__init__(Settings(), None, str, agents, None, None)

    async def root(self):
        return str(self.workspace.root)


@pytest.fixture
def ops(site):
    """The scripts, with no gateway around them."""
    return Git(Direct(site), Settings().projects)


@pytest.fixture
def branches(site):
    return Branches({}, Direct(site))


@pytest.fixture
async def proposing(start, site, gitea):
    """Starts a gateway whose repositories are on Gitea. Keyword arguments go into `[projects]`."""
    return lambda **options: Proposing(site).launch(start, options.pop("forge", gitea), **options)


@pytest.fixture
def diffs(site):
    return Diffs(Direct(site))


@pytest.fixture
def marks(site):
    return Marks(Direct(site))


@pytest.fixture
def workspace(site):
    return site.root


@pytest.fixture
def plain_shell(site, monkeypatch):
    """For tests of what is decided, which need not pay for OpenCode's carrying each script."""
    monkeypatch.setattr(OpenCodeWorkspace, "run", staticmethod(site.run))


@pytest.fixture
def task(opencode):
    (opencode.programs / "task").symlink_to(go_task())
    yield
    (opencode.programs / "task").unlink()

from tests.adapters.gitea.conftest import rig  # noqa: F401
from tests.contracts.forge import ForgeContract


class TestGitea(ForgeContract):
    pass

from tests.adapters.github.conftest import rig  # noqa: F401
from tests.contracts.forge import ForgeContract


class TestGitHub(ForgeContract):
    pass

from types import SimpleNamespace

import pytest

from adapters.gitea.offer import adapter
from gateway.toolkit.masking import Masker
from tests.contracts.forge import Rig
from tests.gateway.cli.conftest import home, quiet  # noqa: F401


class GiteaRig(Rig):
    page_size = 50

    def connect(self, token="", url=""):
        settings = adapter.settings(url=url or self.server.url, token=token or self.server.tokens["sam"])
        offer = adapter.offer(settings, SimpleNamespace(mask=Masker([settings.token.get_secret_value()])))
        self.closers.append(offer.close)
        return offer.forges[0]


@pytest.fixture
async def rig(gitea, tmp_path):
    rig = GiteaRig(gitea, tmp_path / "clone")
    yield rig
    await rig.close()

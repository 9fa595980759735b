from types import SimpleNamespace

import pytest

from adapters.github.offer import adapter
from gateway.toolkit.masking import Masker
from tests.contracts.forge import Rig
from tests.gateway.cli.conftest import home, quiet  # noqa: F401


class GitHubRig(Rig):
    page_size = 100

    def connect(self, token="", url=""):
        settings = adapter.settings(api_url=url or self.server.url, token=token or self.server.tokens["sam"])
        offer = adapter.offer(settings, SimpleNamespace(mask=Masker([settings.token.get_secret_value()])))
        self.closers.append(offer.close)
        return offer.forges[0]


@pytest.fixture
async def rig(github, tmp_path):
    rig = GitHubRig(github, tmp_path / "clone")
    yield rig
    await rig.close()


@pytest.fixture
async def connect():
    """Gives forges for any address. Making one calls nothing."""
    offers = []

    def connect(url):
        offers.append(adapter.offer(adapter.settings(api_url=url, token="x"), SimpleNamespace(mask=Masker())))
        return offers[-1].forges[0]

    yield connect
    for offer in offers:
        await offer.close()

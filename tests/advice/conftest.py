import pytest

from tests.advice.office import Office
from tests.advice.reader import in_a_dm
from tests.core.conftest import shared_redis, store  # noqa: F401
from tests.core.launching import launching
from tests.core.memory import PEOPLE
from tests.oxygenhub.conftest import hub  # noqa: F401
from tests.oz.conftest import cli, section, warp  # noqa: F401
from tests.spectra.conftest import spectra  # noqa: F401


@pytest.fixture
async def start(store, shared_redis, site, tmp_path):  # noqa: F811
    """Starts a gateway where Sam and Ann are owners, Mia is a member and Vic a viewer. Keywords replace settings."""
    defaults = {
        "state_dir": tmp_path / "state",
        "workspace": str(site.root),
        "people": PEOPLE | {"vic": {"role": "viewer", "memory": "vic"}},
        "assistant": {"enabled": False},
        "timing": {"status_every": 0.01, "interrupted_after": 0.05},
    }
    async with launching(shared_redis, tmp_path) as launch:

        async def start(adapters=None, office=None, **changes):
            return await launch(office or Office(site), adapters, **defaults | changes)

        yield start


@pytest.fixture
async def office(start):
    return await start()


@pytest.fixture
def sam(office):
    return in_a_dm(office, "sam")


@pytest.fixture
def mia(office):
    return in_a_dm(office, "mia")

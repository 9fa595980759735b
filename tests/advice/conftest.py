import pytest

from tests.adapters.oxygenhub.conftest import hub  # noqa: F401
from tests.adapters.oz.conftest import cli, section, warp  # noqa: F401
from tests.adapters.spectra.conftest import spectra  # noqa: F401
from tests.advice.office import Office
from tests.advice.reader import in_a_dm
from tests.advice.shell import Shell
from tests.gateway.cli.conftest import Home, quiet  # noqa: F401
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.launching import launching
from tests.support.memory import PEOPLE


@pytest.fixture(autouse=True)
def lists_are_saved_at_once(monkeypatch):
    """No editor is at work here, so nothing need wait for a changed project list to rest."""
    for seconds in ("REST", "LONG_REST"):
        monkeypatch.setattr(f"bindings.projects.half_saved.{seconds}", 0)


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


@pytest.fixture
def shell(tmp_path, monkeypatch, store, shared_redis):  # noqa: F811
    for folder in ("config/patchbay", "code"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for screen in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(screen, raising=False)
    monkeypatch.chdir(tmp_path / "code")
    usual = {"redis_url": shared_redis.url, "workspace": str(tmp_path / "code"), "people": {"sam": {"role": "owner"}}}
    return Shell(Home(tmp_path / "config/patchbay"), usual)

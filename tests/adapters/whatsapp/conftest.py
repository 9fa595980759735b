import pytest

from adapters.whatsapp.offer import adapter
from adapters.whatsapp.settings import WhatsAppSettings
from tests.adapters.whatsapp.bay import Bay
from tests.gateway.conftest import shared_redis, store  # noqa: F401
from tests.support.gateway import eventually
from tests.support.launching import launching
from tests.support.whatsapp import PEOPLE
from tests.support.whatsapp_cloud import FakeCloud
from tests.support.whatsapp_device import FakeWhatsApp


@pytest.fixture
async def cloud():
    cloud = await FakeCloud().start()
    yield cloud
    await cloud.close()
    assert cloud.violations == []


@pytest.fixture
async def device():
    device = await FakeWhatsApp().start()
    yield device
    await device.close()


@pytest.fixture(params=["cloud", "device"])
def phones(request, cloud, device):
    return {"cloud": cloud, "device": device}[request.param]


@pytest.fixture
async def start(store, shared_redis, tmp_path, cloud, device):  # noqa: F811
    """Starts a gateway with that stand-in's transport and an agent in memory. Keyword arguments replace settings."""
    async with launching(shared_redis, tmp_path) as launch:

        async def start(phones, whatsapp=None, *, name="gateway", linked=True, up=True, process=False, **changes):
            is_cloud = isinstance(phones, FakeCloud)
            settings = {
                "state_dir": tmp_path / name,
                "people": PEOPLE | {"sam": PEOPLE["sam"] | {"memory": "sam"}},
                "timing": {"status_every": 0.01},
                "assistant": {"enabled": False},
            }
            section = phones.settings(**whatsapp or {}) if is_cloud else {"device_dir": tmp_path / "device"}
            if linked and not is_cloud and not (tmp_path / "device").exists():
                phones.link(tmp_path / "device")
            transport = adapter if is_cloud else phones.adapter(process)
            adapters = {"whatsapp": (transport, WhatsAppSettings(send_every=0, **section))}
            bay = await launch(Bay(), adapters, **settings | changes)
            phones.webhook = f"{bay.url}/webhooks/whatsapp"
            if up:
                await eventually(lambda: bay.health.state == "up")
            return bay

        yield start

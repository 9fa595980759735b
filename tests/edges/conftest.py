from tests.adapters.slack.conftest import channel, host, idle_host, settings  # noqa: F401
from tests.adapters.whatsapp.conftest import cloud, device, start  # noqa: F401
from tests.gateway.conftest import shared_redis, store  # noqa: F401

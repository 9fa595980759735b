from tests.core.conftest import shared_redis, store  # noqa: F401
from tests.slack.conftest import channel, host, idle_host, settings  # noqa: F401
from tests.whatsapp.conftest import cloud, device, start  # noqa: F401

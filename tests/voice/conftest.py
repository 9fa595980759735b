from tests.adapters.whatsapp.conftest import cloud, device  # noqa: F401
from tests.gateway.cli.conftest import home  # noqa: F401

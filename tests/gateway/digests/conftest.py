from tests.gateway.assistant.conftest import gateway, workspace  # noqa: F401

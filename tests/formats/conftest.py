from tests.gateway.conftest import memory, shared_redis, start, store  # noqa: F401

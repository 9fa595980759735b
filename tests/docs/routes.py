"""The table of api.md, from the routes that also make the OpenAPI document."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from gateway.web.api import Api
from tests.docs.pages import table
from tests.support.parts import unstarted


def routes() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        listed = unstarted(folder).parts[Api].table
    yield table(("Route", "Purpose", "Query"), map(_row, listed))


def _row(route):
    query = " ".join(f"`{name}`: {meaning}." for name, meaning in route.query.items())
    return f"`{route.method} {route.path}`", route.summary, query

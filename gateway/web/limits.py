"""The API's limits. A request is refused by them before any of it is stored."""

import itertools
import re

from aiohttp import web

from bindings.store import DAY, Store, Transaction
from gateway.contracts.api import NewMessage
from gateway.contracts.errors import Refused
from gateway.contracts.people import Person
from gateway.contracts.settings import Limits
from gateway.sessions.attachments import MEGABYTE
from gateway.toolkit.markdown import code

DEEPEST = 32
"""Limit (api): Levels of JSON in a body."""
MOST_PARTS = 50_000
"""Limit (api): Strings, brackets and commas in a JSON body."""
LONGEST_NAME = 255
"""Limit (api, characters): A file's name or type."""
# A string need not end, or an unended one would be searched again from each of its quotes.
_PART = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[][{},]', re.DOTALL)


class TooLarge(Refused):
    """A request's body is."""


async def with_body(request: web.Request, megabytes: int) -> web.Request:
    """The request, with a body that is read and cheap to parse: a few megabytes of `{},` would take gigabytes."""
    request, depth = request.clone(client_max_size=megabytes * MEGABYTE), 0
    try:
        parts = _PART.finditer(body := await request.read())
    except web.HTTPRequestEntityTooLarge:
        raise TooLarge(f"The limit is {megabytes} MB a request. Send less.") from None
    for part in itertools.islice(parts, MOST_PARTS):
        first = body[part.start()]
        depth += (first in b"[{") - (first in b"]}")
        if depth > DEEPEST:
            raise Refused(f"The limit is {DEEPEST} levels of JSON. Nest less.")
    if next(parts, None):
        raise Refused(f"The limit is {MOST_PARTS:,} strings, brackets and commas of JSON. Send fewer items.")
    return request


def check_message(new: NewMessage, limits: Limits) -> None:
    if len(new.text) > limits.message_chars:
        raise Refused(f"The limit is {limits.message_chars:,} characters a message. Send it as a file instead.")
    if len(new.files) > limits.attachments:
        raise Refused(f"The limit is {limits.attachments} files a message. Send fewer.")
    for file in new.files:
        if max(len(file.name), len(file.mime)) > LONGEST_NAME:
            raise Refused(f"The limit is {LONGEST_NAME} characters in a file's name or type. Shorten it.")
        if len(file.content) > limits.attachment_mb * MEGABYTE:
            raise Refused(f"{code(file.name)} is over the {limits.attachment_mb} MB limit. Send a part of it.")


async def count_uploads(store: Store, tx: Transaction, person: Person, new: NewMessage, limits: Limits) -> None:
    """An upload is kept for a day whatever comes of it, so a day's are held to what a full queue could carry."""
    key, size = f"uploaded:{person.id}", sum(len(file.content) for file in new.files)
    megabytes = limits.queue * limits.attachments * limits.attachment_mb
    if int(await store.redis.get(key) or 0) + size > megabytes * MEGABYTE:
        raise Refused(f"The limit is {megabytes:,} MB of files a day. Put them in the workspace, and name them.")
    tx.do("SET", key, 0, "NX", "EX", DAY)
    tx.do("INCRBY", key, size)

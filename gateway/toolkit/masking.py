"""Hiding secrets: ours, and anything shaped like a well-known token."""

import codecs
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, Literal, TypeVar, cast, get_origin
from urllib.parse import quote

from pydantic import BaseModel

from gateway.toolkit.fingerprints import Fingerprints, places
from gateway.toolkit.markdown import escape

T = TypeVar("T")

MASK = "[secret]"
SHORTEST_SECRET = 6
"""Limit (access, characters): The shortest secret that is masked. A shorter one would blank out ordinary words."""
_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9\[]m))"
"""Where a word starts, also after an escape in JSON, in an address or for a colour."""


def _shape(start: str, rest: str) -> re.Pattern[str]:
    """With a fixed text first, a search is many times faster."""
    return re.compile(f"{start}(?<={_START}{start}){rest}")


_TOKENS = [
    _shape("xox", r"[a-z](?:\.xox[a-z])?-[A-Za-z0-9-]{10,}"),  # Slack
    _shape("xapp-", r"[A-Za-z0-9-]{10,}"),
    _shape("gh", r"[pousr]_[A-Za-z0-9]{20,}"),  # GitHub
    _shape("github_pat_", r"\w{20,}"),
    _shape("glpat-", r"[\w-]{20,}"),  # GitLab
    *(_shape(start, r"(?:live|test)_\w{16,}") for start in ("sk_", "rk_")),  # Stripe
    _shape("A", r"(?:[KS]IA[A-Z0-9]{16}(?![^\W_])|Iza[\w-]{35})"),  # AWS, Google
    _shape("EAA", r"[A-Za-z0-9]{60,}"),  # Meta
    _shape("npm_", r"[A-Za-z0-9]{36}"),
    _shape("pypi-Ag", r"[\w-]{40,}"),
    _shape("hf_", r"[A-Za-z0-9]{30,}"),
    _shape("pbt_", r"[\w-]{40,}"),  # ours
]
# These take a whole run of characters and are judged afterwards. A pattern that failed at the run's end would be
# tried again from each start inside it.
_MODEL_KEY = _shape("sk-", r"[\w-]{20,}")  # OpenAI, Anthropic
_WEB_TOKEN = _shape("eyJ", r"[\w-]{8,}+(\.eyJ[\w-]{8,}+\.[\w-]{8,})?")
_KEY_LABEL = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = re.compile(
    rf"-----BEGIN {_KEY_LABEL}(?:(?:(?!-----(?:BEGIN|END) )[\w\s+/=:,.\\>-])*+-----END {_KEY_LABEL}"
    r"|(?:[\w\s+/=:,\\]|(?<=\n)[->](?!-)|(?<=\w)-(?=\w))*)"  # cut off
)
_URL_PASSWORD = re.compile(r'(://[^\s/:@"]*+:)[^\s/"]+(?=@)')
_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class _MaskedFile(bytes):
    """On its way out a file is masked several times, and megabytes take seconds."""

    by: "Masker"


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self.fingerprints = Fingerprints()
        """Of further secrets, which are not held in clear."""
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        if len(secret) >= SHORTEST_SECRET:
            self._secrets = sorted({*self._secrets, *spellings_of(secret)})

    def __call__(self, value: T) -> T:
        """The text, file content or record with every secret in it masked. Mask first, and shorten afterwards."""
        return cast(T, self._mask(value))

    def _mask(self, value: Any) -> Any:
        if isinstance(value, str):
            return _without_shapes(self._without_ours(value))
        if isinstance(value, bytes):
            if not (isinstance(value, _MaskedFile) and value.by is self):  # another may know fewer secrets
                value = _MaskedFile(self._mask_file(value))
                value.by = self
            return value
        if isinstance(value, tuple):
            return tuple(map(self._mask, value))
        if isinstance(value, list):
            return list(map(self._mask, value))
        if isinstance(value, dict):
            return {key: self._mask(inner) for key, inner in value.items()}
        if isinstance(value, BaseModel):
            return value.model_copy(update={name: self._mask(getattr(value, name)) for name in _texts(type(value))})
        return value

    def _mask_file(self, content: bytes) -> bytes:
        """Text in any common encoding. A picture or an archive would only be damaged."""
        if encoding := _WIDE_ENCODINGS.get(content[:2]):
            with suppress(UnicodeDecodeError):
                return self(content.decode(encoding)).encode(encoding)
        with suppress(UnicodeDecodeError):
            return self(content.decode()).encode()
        if b"\0" in content:
            return content
        return self(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _without_ours(self, text: str) -> str:
        """All are found before any is replaced, since two can overlap."""
        found = (span for secret in self._secrets if secret in text for span in places(secret, text))
        pieces, done = [], 0
        for start, end in sorted([*found, *self.fingerprints.spans_in(text)]):
            # Text is masked more than once, and a password can be "secret".
            if text.find(MASK, max(0, end - len(MASK)), start + len(MASK)) >= 0:
                continue
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return "".join([*pieces, text[done:]])


def spellings_of(secret: str) -> set[str]:
    return {secret, json.dumps(secret)[1:-1], quote(secret, safe="", errors="replace"), escape(secret)}


def _without_shapes(text: str) -> str:
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _WEB_TOKEN.sub(lambda run: MASK if run[1] else run[0], text)
    text = _MODEL_KEY.sub(lambda run: MASK if re.search(r"\d", run[0]) else run[0], text)
    for token in _TOKENS:
        text = token.sub(MASK, text)
    return _URL_PASSWORD.sub(rf"\1{MASK}", text)


@cache
def _texts(model: type[BaseModel]) -> list[str]:
    """All fields but the fixed words, such as a card's kind: masked, the record could not be read again."""
    return [name for name, field in model.model_fields.items() if get_origin(field.annotation) is not Literal]

"""Which values in a file such as `.env` are secrets. A harmless one would be blanked out of every message."""

import re
from collections.abc import Iterator
from contextlib import suppress
from json import loads
from urllib.parse import unquote

from gateway.toolkit.masking import SHORTEST_SECRET

LONGEST = 4096
_QUOTED = r""""(?:[^"\\\n]|\\.){0,4096}+"|'[^'\n]{0,4096}+'"""
_SETTINGS = [
    re.compile(rf"""(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:=>|[=:,])[ \t]*+({_QUOTED})"""),
    re.compile(
        r"""^[ \t#-]*+(?:export[ \t]++)?(?://\S*:(?=_))?([\w.-]++)[ \t]*+[=:][ \t]*+([^\s"'].*)""", re.MULTILINE
    ),
    re.compile(r"(?i)\b(password)(?:=|[ \t]++)([^\s;&\"'=:][^\s;&\"']*+)(?=[;&\"']|$)", re.MULTILINE),
]
"""In quotes anywhere; bare to the end of a line; inside a connection string or `.netrc`."""
_URL_PASSWORD = re.compile(r"://[^\s/:@\"]*+:([^\s/\"]+)@")
_SECRET_WORDS = (
    r"secret|token|password|passwd|passphrase|pass|pwd|pw|credentials?|salt|pepper"
    r"|(?:api|access|secret|private|license|encryption|signing|master|app)_?key"
)
_NAMES_A_SECRET = re.compile(rf"(?:_(?:{_SECRET_WORDS})|password|secret|token)(?:_base|_?\d++)?$")
_HINTS_AT_ONE = re.compile(rf"_(?:{_SECRET_WORDS}|keys?|secrets|tokens|auth|authorization|cookie|signature)(?:_|$)")
_NAMES_NONE = re.compile(
    r"_(?:publishable|site_key|public_key)(?:_|$)|_(?:path|file|dir|host|region|name|user|username|algorithm|ttl|type)$"
)
_DESCRIBES_ONE = re.compile(
    r"_(?:expiry|expires|expires_in|expiration|lifetime|timeout|email|domain|subject|audience|issuer|scopes?|redirect)$"
)
_COMMON = re.compile(
    r"(?i)(?:my|dev|test|your|super)?[_-]?(?:secret|password|token|api_?key)(?:[_-]?(?:key|here))?|change[_-]?(?:me|it)"
    r"|development|production|staging|testing|localhost|default|example|enabled|disabled|required|optional|undefined"
    r"|postgres(?:ql)?|mariadb|mongodb|rabbitmq|elastic|minioadmin|docker|bearer|placeholder|unused|ignored"
    r"|always|[\w./-]+\.(?:json|pem|key|crt|p8|p12|pfx|jks|ya?ml|txt)"
    r"|\d{1,7}|123456789?|(.)\1+|\$\{.*\}|\$[A-Z_]+|<.*>|\{\{.*\}\}|(?:\.{1,2}/|~/|/[a-z]+/)[\w./-]*"
)
_RUN = re.compile(r"[\w+=-]{16,}", re.ASCII)


def secrets_in_file(text: str) -> list[str]:
    """Those that a name gives away come first."""
    text = "\n".join(text.removeprefix("\ufeff").splitlines())
    settings = [(_words(name), value) for name, value in _settings_in(text)]
    # As where a database, its user and its password all have the project's name.
    harmless = {value for name, value in settings if not _HINTS_AT_ONE.search(name) and value.islower()}
    named = [value for name, value in settings if _is_secret(name, value)]
    named += [form for password in _URL_PASSWORD.findall(text) for form in (password, unquote(password))]
    public = "\n".join(value for name, value in settings if _NAMES_NONE.search(name))
    lines = [line.strip() for line in text.split("\n") if re.fullmatch(r"\s*[\w+/=-]{16,}\s*", line, re.ASCII)]
    whole = [*(value for _, value in settings if re.fullmatch(r"[\w+=-][\w+/=.-]+", value)), *lines]
    whole = [each for each in whole if not re.match(r"[A-Z_]+=[^=]", each)]
    random = [each for each in (*whole, *_RUN.findall(re.sub(r"=(?=[^=\s])", " ", text))) if _looks_random(each)]
    found = [*(each for each in named if each not in harmless), *(each for each in random if each not in public)]
    fitting = (each for each in dict.fromkeys(found) if SHORTEST_SECRET <= len(each) <= LONGEST)
    return [each for each in fitting if not _COMMON.fullmatch(each)]


def names_a_secret(name: str) -> bool:
    words = _words(name)
    return bool(_NAMES_A_SECRET.search(words) or words.endswith("_key")) and not _NAMES_NONE.search(words)


def _settings_in(text: str) -> Iterator[tuple[str, str]]:
    for pattern in _SETTINGS:
        for name, value in pattern.findall(text):
            if value[0] not in "\"'":
                yield name, re.sub(r"\s#.*", "", value).strip()
                continue
            yield name, value[1:-1]
            with suppress(ValueError):
                yield name, loads(value).encode(errors="replace").decode()


def _words(name: str) -> str:
    """`dbPassword` and `DB.PASSWORD` are both `_db_password`."""
    return "_" + re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).lower()


def _is_secret(name: str, value: str) -> bool:
    if _NAMES_NONE.search(name) or _DESCRIBES_ONE.search(name) or re.match(r"\w+://", value):
        return False
    if _NAMES_A_SECRET.search(name):
        return True
    is_no_word = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) or len(value) >= 20
    return bool(_HINTS_AT_ONE.search(name)) and len(value) >= 10 and is_no_word


def _looks_random(text: str) -> bool:
    """Names and versions are made of short words, with few changes between digits and letters or between cases."""
    for run in re.findall(r"[A-Za-z0-9]{16,}", text):
        changes = re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))", run)
        if len(changes) >= 4:
            return True
    return False

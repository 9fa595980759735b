"""Reading settings as people type them. Each raises a ValueError that says what to write, and quotes no secret."""

import os
import re
import unicodedata
from collections.abc import Callable
from datetime import time
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import SecretStr

from gateway.contracts.errors import Refused

_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[\da-f]*:[\da-f]*:[\da-f:.]*(%\w+)?", re.IGNORECASE)
_QUOTES = "'\"`‘’“”"


def unwrap(pasted: str) -> str:
    """Without the spaces, the quotes and the invisible marks that come along with a copied value."""
    text = "".join(character for character in pasted if unicodedata.category(character) != "Cf").strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] in _QUOTES and text[-1] in _QUOTES else text


def lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def spelled(name: str) -> str:
    """As a key is kept, so that it can also be written in a variable's name."""
    return name.strip().lower().replace("-", "_")


def names(written: object) -> object:
    """A variable cannot hold a list."""
    return re.findall(r"""[^\s,"'\[\]]+""", str(written)) if isinstance(written, str | int) else written


def host(written: str) -> str:
    if not _HOST.fullmatch(name := written.strip("[]")):
        raise ValueError("must be a name or an address alone, such as 127.0.0.1, or 0.0.0.0 for all of them")
    return name


def web_address(url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    if not _has_host(url) or " " in url or not url.isprintable():
        raise ValueError("needs a host, a port up to 65535 if any, and no spaces, as in http://127.0.0.1:4096")
    return url


def redis_address(secret: SecretStr) -> SecretStr:
    url = secret.get_secret_value()
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError("must start with redis://, rediss:// or unix://")
    if not _has_host(url, "localhost") or not re.fullmatch(
        r"/.+" if url.startswith("unix") else r"/?\d*/?", urlsplit(url).path
    ):
        raise ValueError("must look like redis://:PASSWORD@HOST:6379/0 or unix:///PATH. Percent-encode the password")
    return secret


def _has_host(url: str, default: str = "") -> bool:
    try:
        parts = urlsplit(url)
        return parts.port != 0 and bool(_HOST.fullmatch(parts.hostname or default))
    except ValueError:
        return False


def token(secret: SecretStr) -> SecretStr:
    if not secret.get_secret_value():
        raise ValueError("must not be empty")
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("has a space or a stray character in it. Copy it again, with no spaces or curly quotes")
    return secret


def local_path(written: Path | str) -> Path:
    path = Path(os.path.expanduser(os.path.expandvars(written)))  # noqa: PTH111 - pathlib's raises for an unknown ~user
    if str(path).startswith(("~", "$")) or "\0" in str(path):
        raise ValueError(f"{str(written)!r} leads nowhere. Write a full path, or one that starts with ~/")
    return path.absolute()


def existing_file(path: Path) -> Path:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 - pathlib's raises in a closed folder
        raise ValueError(f"there is no file at {path} that Patchbay may read")
    return path


def zone(written: object, exactly: Callable[[object], ZoneInfo]) -> ZoneInfo:
    try:
        return exactly(written)
    except ValueError:
        from gateway.contracts.zones import read_zone  # it lists every zone, which would slow each start

        try:
            return ZoneInfo(read_zone(str(written)))
        except Refused as error:
            raise ValueError(str(error)) from None


def hours(written: object) -> tuple[time, time]:
    clock = r"(\d{1,2})(?:[:.](\d\d))?\s*([ap]m)?"
    if not (span := re.fullmatch(rf"{clock}\s*(?:[-–—]+|to)\s*{clock}", str(written).strip().lower())):
        raise ValueError('must be a span such as "22:00-7:00"')
    start, end = (
        time(int(hour) % 12 + 12 * (half == "pm") if half else 0 if hour == "24" else int(hour), int(minute or 0))
        for hour, minute, half in (span.groups()[:3], span.groups()[3:])
    )
    return start, end

"""Which repository on a forge a git remote names."""

import re
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

_WEB_PORTS = {"http": 80, "https": 443}
_OTHER_SCHEMES = ("ssh", "git+ssh", "ssh+git", "git")
_LIKE_SCP = re.compile(r"(?:[^@/:]+@)?(\[[^\]/]+\]|[^@/:]+):(?!//)(.+)")
_PATH = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)


def repo_on(site: str, address: str, aliases: Collection[str] = ()) -> str:
    """`owner/name` in lower case, or nothing unless it is on that site. `aliases` are further names of its host."""
    address = address.strip()
    if short := _LIKE_SCP.fullmatch(address):
        address = f"ssh://{short[1]}/{short[2]}"
    try:
        ours, theirs = urlsplit(site), urlsplit(address)
        ports = [None if each.port == _WEB_PORTS.get(each.scheme) else each.port for each in (ours, theirs)]
    except ValueError:
        return ""
    if not theirs.hostname or theirs.hostname.removesuffix(".") not in (ours.hostname, *aliases):
        return ""
    path = unquote(theirs.path).lower().strip("/").removesuffix(".git")
    if theirs.scheme in _WEB_PORTS:
        folder = f"{unquote(ours.path).lower().strip('/')}/".lstrip("/")
        if ports[0] != ports[1] or not path.startswith(folder):
            return ""
        path = path.removeprefix(folder)
    elif theirs.scheme not in _OTHER_SCHEMES:  # which have a port of their own, and know of no folder
        return ""
    return path if _PATH.fullmatch(path) else ""

"""Which addresses an assistant may have fetched. No request is made here."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import psutil
from yarl import URL

from gateway.contracts.errors import Refused

LONGEST = 1000
_GLOBAL_V6, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# `is_global` passes these, in some versions of Python. The last is Azure's metadata service.
_NOT_PUBLIC = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")]


def web_address(typed: str) -> URL:
    """In the form that will be sent, all ASCII, so that what a person is shown is what is fetched."""
    typed = typed.strip().removeprefix("<").removesuffix(">")
    with suppress(ValueError):
        url = URL(typed if "://" in typed else f"https://{typed}").with_fragment(None)
        if len(str(url)) > LONGEST:
            raise Refused(f"The limit for an address is {LONGEST:,} characters.")
        is_plain = len(typed.split()) == 1 and str(url).isascii() and "@" not in url.raw_authority
        if url.scheme in ("http", "https") and url.host and is_plain:
            return url
    raise Refused("Give one `http://` or `https://` address, with no user name or password in it.")


def address_in(url: URL) -> str | None:
    """If its host is an IP address, in any spelling that the system accepts, such as `0x7f.1`."""
    host = (url.raw_host or "").rstrip(".")
    with suppress(OSError):
        return socket.inet_ntoa(socket.inet_aton(host))
    return host if ":" in host else None


def is_public(address: str) -> bool:
    """What cannot be read as an address is not. Nor is this machine, or its IPv6 neighbours, under a global one."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if ip in _NAT64:
        ip = IPv4Address(ip.packed[-4:])
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_V6:
        return False
    own = [
        ip_network((each.address.partition("%")[0], 64 if each.family == socket.AF_INET6 else 32), strict=False)
        for interface in psutil.net_if_addrs().values()
        for each in interface
        if each.family in (socket.AF_INET, socket.AF_INET6)
    ]
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in (*_NOT_PUBLIC, *own))

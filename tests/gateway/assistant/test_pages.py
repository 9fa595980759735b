"""Fetching. The server is the tests' own, on loopback: 127.0.0.1 plays the public web, 127.0.0.2 a private network."""

import gzip
import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from gateway.assistant.addresses import address_in, is_public, web_address
from gateway.assistant.pages import MAX_CHARACTERS, Pages
from gateway.contracts.errors import Refused

PUBLIC, PRIVATE = "127.0.0.1", "127.0.0.2"
NOT_PUBLIC = """
10.1.2.3 172.16.0.1 192.168.1.1 127.0.0.1 0.0.0.0 169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192
224.0.0.1 255.255.255.255 2130706433 0x7f000001 0177.0.0.1 127.1 0 127.0.0.1. \uff11\uff12\uff17.0.0.1 [::1] [::]
[fe80::1] [fd00:ec2::254] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1] [ff02::1]
"""
"""These are only classified. Nothing is sent to them."""
HTML = "<title>Tides</title><script>track()</script><p>High at <b>noon</b> &amp; midnight.<br>Low at six"


class Names(AbstractResolver):
    """Gives each answer once, and the last for good."""

    def __init__(self, *answers):
        self._answers = list(answers)

    async def resolve(self, host, port=0, family=0):
        address = self._answers.pop(0) if self._answers[1:] else self._answers[0]
        return [{"hostname": host, "host": address, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


@pytest.fixture
async def web_site():
    """One port on both addresses. `reached` has the address that each request came to."""
    reached = []

    async def answer(request):
        reached.append(request.transport.get_extra_info("sockname")[0])
        if "to" in request.query:
            return web.Response(status=302, headers={"Location": request.query["to"]})
        if request.path == "/huge":
            return web.Response(
                body=gzip.compress(b"x" * 20_000_000, 1),
                content_type="text/plain",
                headers={"Content-Encoding": "gzip"},
            )
        return web.Response(
            text=HTML, status=int(request.query.get("status", 200)), content_type=request.query.get("type", "text/html")
        )

    runner = web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, PUBLIC, 0).start()
    port = runner.addresses[0][1]
    await web.TCPSite(runner, PRIVATE, port).start()
    yield port, reached
    await runner.cleanup()


def read(address, *answers):
    return Pages(lambda address: address == PUBLIC, Names(*answers or [PUBLIC])).read(web_address(address))


@pytest.mark.parametrize("host", NOT_PUBLIC.split())
def test_a_private_address_is_known_in_any_spelling(host):
    with pytest.raises(Refused, match="private address"):
        Pages().check(web_address(f"http://{host}/"))


@pytest.mark.parametrize("host", ["93.184.215.14", "[2606:4700::1111]", "[64:ff9b::5db8:d70e]"])
def test_a_public_address_is_known(host):
    assert is_public(address_in(web_address(f"http://{host}/")))


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "file:///etc/hosts",
        "ftp://a.test",
        "https://a.test@b.test",
        "a.test b.test",
        "http://[",
        "a.test/" + "x" * 1000,
    ],
)
def test_what_is_no_plain_web_address_is_refused(typed):
    with pytest.raises(Refused):
        web_address(typed)


def test_an_address_is_shown_as_it_is_sent():
    assert str(web_address(" <Bücher.test/ä?q=\u202e#top> ")) == "https://xn--bcher-kva.test/%C3%A4?q=%E2%80%AE"


async def test_a_page_comes_as_its_words_also_after_a_redirect(web_site):
    assert await read(f"http://a.test:{web_site[0]}/?to=/tides") == "Tides\nHigh at noon & midnight.\nLow at six"


@pytest.mark.parametrize(
    ("redirect", "answers"),
    [
        ("", [PRIVATE]),
        ("?to=http://127.0.0.2:{port}/", [PUBLIC]),
        ("?to=http://2130706434:{port}/", [PUBLIC]),
        ("?to=http://inside.test:{port}/", [PUBLIC, PRIVATE]),
        ("?to=/again", [PUBLIC, PRIVATE]),
    ],
    ids=["name", "redirect", "spelling", "redirect to a name", "rebinding"],
)
async def test_a_private_address_is_never_reached(web_site, redirect, answers):
    port, reached = web_site
    with pytest.raises(Refused, match="private address"):
        await read(f"http://a.test:{port}/{redirect.format(port=port)}", *answers)
    assert reached == ([PUBLIC] if redirect else [])


async def test_by_default_this_machine_is_private_under_its_name(web_site):
    with pytest.raises(Refused, match="private address"):
        await Pages(resolver=Names(PUBLIC)).read(web_address(f"http://a.test:{web_site[0]}/"))
    assert web_site[1] == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("status=404", "HTTP 404"),
        ("type=image/png", "only text"),
        ("to=", "redirects"),
        ("to=ftp://a.test/", "http://"),
    ],
)
async def test_what_cannot_be_read_says_why(web_site, query, cause):
    with pytest.raises(Refused, match=cause):
        await read(f"http://a.test:{web_site[0]}/?{query}")


async def test_a_huge_page_is_cut_off(web_site):
    assert await read(f"http://a.test:{web_site[0]}/huge") == "x" * MAX_CHARACTERS + "\n[The rest is cut off.]"

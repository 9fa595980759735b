import json
import time
from contextlib import nullcontext

import pytest

from adapters.slack.api import Api
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused, Unavailable, Uncertain
from tests.adapters.slack.helpers import outgoing

ANSWER = (File(name="answer.md", mime="text/markdown", content=b"# Long"),)


async def shared(slack, host, name="shot.png", content=b"\x89PNG"):
    await slack.say("U1", "", "D1", files=[(name, content)])
    return host.inbox[-1].attachments[0]


@pytest.mark.parametrize(("name", "content"), [("shot.png", b"\x89PNG"), ("page.html", b"<!DOCTYPE html>")])
async def test_a_download_is_the_file_and_never_the_sign_in_page(slack, host, name, content):
    attachment = await shared(slack, host, name, content)
    assert await host.channel.download(attachment, 1000) == content
    slack.api.files_readable = False
    with pytest.raises(Refused, match="files:read"):
        await host.channel.download(attachment, 1000)


async def test_a_download_stops_at_the_limit(slack, host):
    with pytest.raises(Refused, match="limit"):
        await host.channel.download(await shared(slack, host, content=bytes(2000)), 1000)


async def test_the_token_goes_to_no_other_origin(slack, host):
    attachment = await shared(slack, host)
    for ref in (attachment.ref.replace("127.0.0.1", "localhost"), "", "not a URL"):
        with pytest.raises(Refused, match="not stored"):
            await host.channel.download(attachment.but(ref=ref), 1000)


@pytest.mark.parametrize("is_slacks", [True, False])
async def test_a_redirect_carries_the_token_only_to_slacks_own_hosts(slack, host, monkeypatch, is_slacks):
    """Under another name the stand-in is another origin, as Enterprise Grid's second host is."""
    attachment = await shared(slack, host)
    slack.api.files_origin, trusts = slack.api.url.replace("127.0.0.1", "localhost"), Api.trusts
    there = "https://files-origin.slack.com" if is_slacks else "https://files.slack.com.example"
    monkeypatch.setattr(
        Api, "trusts", lambda api, url, *hosts: trusts(api, url.replace(slack.api.files_origin, there), *hosts)
    )

    with nullcontext() if is_slacks else pytest.raises(Refused):
        assert await host.channel.download(attachment, 1000) == b"\x89PNG"
    assert [(name, bool(token)) for name, token in slack.api.downloads] == [
        ("127.0.0.1", True),
        ("localhost", is_slacks),
    ]


async def test_an_uncertain_upload_is_found(slack, channel):
    root = await slack.say("U1", "root")
    message, since = outgoing(thread=root, files=ANSWER), time.time()
    assert await channel.find(message, since) is None

    slack.fault("files.completeUploadExternal", "drop")
    with pytest.raises(Uncertain):
        await channel.post(message)
    assert await channel.find(message, since)
    assert [post.file for post in slack.posts("C1", root)] == [("answer.md", b"# Long")]


async def test_an_upload_is_given_time_to_appear(slack, host):
    message, since = outgoing(files=ANSWER), time.time()
    slack.fault("files.completeUploadExternal", "500")
    with pytest.raises(Uncertain):
        await host.channel.post(message)
    with pytest.raises(Unavailable):
        await host.channel.find(message, since)

    file_id, shared_at = json.loads(host.storage[f"upload:{message.id}"])
    host.storage[f"upload:{message.id}"] = json.dumps([file_id, shared_at - 60])
    assert await host.channel.find(message, since) is None


async def test_a_repeated_file_keeps_its_label(slack, channel):
    await channel.post(outgoing("*Possibly a repeat.*\n\n", files=ANSWER))
    assert slack.posts("C1")[0].text == "_Possibly a repeat._"


async def test_a_file_for_one_person_is_not_shown_to_a_channel(channel):
    with pytest.raises(Refused, match="DM"):
        await channel.post(outgoing(files=ANSWER, only_for="U1"))

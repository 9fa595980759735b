"""A second builder's channel is in the list like any other."""

import pytest

from bindings.projects import parse, set_chats
from tests.support.chat import Chat

pytestmark = pytest.mark.usefixtures("plain_shell")


def chats_in(text):
    return parse(text).get("0012").chats


def listed(site):
    return [(chat.channel_id, chat.builder) for chat in chats_in(site.list.read_text())]


async def start(terminal, name, *more):
    return (await terminal.confirm(f"!builder start 12 {name} --idle", "!answer None", *more))[-1]


async def test_a_channel_that_is_made_outlasts_a_stop_and_goes_with_the_cleanup(terminal, slack, site):
    await Chat(slack, "C5").ask("!bind 12")
    await terminal.ask("!builder start 12 --idle")
    assert "in a new slack chat" in await start(terminal, "api-docs")
    assert listed(site) == [("C5", ""), ("CNEW1", "0012-api-docs")]
    assert "all agree" in await terminal.say("!reconcile")
    await terminal.ask("!builder stop docs")
    assert "in its own chat" in await terminal.say("!builder start 0012-api-docs --idle")
    assert list(slack.api.made) == ["CNEW1"]

    site.save(set_chats(text := site.list.read_text(), "12", [c.but(trigger="mention") for c in chats_in(text)]))
    await terminal.confirm("!reconcile")
    assert "0012-slack-gateway" in await Chat(slack, "C5").ask("!status")  # though the other is first by name
    await terminal.confirm("!builder cleanup docs")
    assert listed(site) == [("C5", "")]
    assert "all agree" in await terminal.say("!reconcile")


async def test_a_channel_that_exists_is_given_to_it_by_a_command_or_by_the_list(terminal, slack, site):
    await Chat(slack, "C5").ask("!bind 12")
    await terminal.ask("!builder start 12 --idle")
    assert "`!builder start 0012 0012-api-docs`" in await Chat(slack, "C6").ask("!bind 12 API docs")
    assert "in its own chat" in await start(terminal, "api-docs")

    site.edit("    chat_binding:\n", "    chat_binding:\n      - {platform: slack, channel_id: C7}\n")
    assert "in the project's chat" in await start(terminal, "the-third", "!allow")
    site.edit(
        "    chat_binding:\n", "    chat_binding:\n      - {platform: slack, channel_id: C8, builder: API docs}\n"
    )
    await terminal.confirm("!reconcile")
    for channel, name in (("C5", "slack-gateway"), ("C6", "api-docs"), ("C7", "the-third"), ("C8", "api-docs")):
        assert f"0012-{name}" in await Chat(slack, channel).ask("!status")
    assert not slack.api.made


async def test_a_channel_is_made_on_request_and_once(terminal, slack, site):
    await terminal.ask("!builder start 12 --idle")
    assert "in a new slack chat" in await terminal.say("!builder chat 12")
    assert "has the slack chat `CNEW1`" in await terminal.say("!builder chat 12 Slack")
    assert listed(site) == [("CNEW1", "0012-slack-gateway")]
    await slack.until(lambda: any("Every message here goes to it" in post.text for post in slack.posts("CNEW1")))

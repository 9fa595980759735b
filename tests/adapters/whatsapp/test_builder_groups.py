"""A project's second builder, started from a phone."""

import pytest

from bindings.projects import parse


@pytest.fixture
def begin(start, site):
    async def begin(phones):
        bay = await start(phones, workspace=str(site.root))
        bay.agent.workspace = site
        await phones.say("!builder start 12 --idle")
        await phones.shows("started")
        await phones.say("!builder start 12 api-docs --idle")
        await phones.shows("By what rules")
        await phones.say("!answer None")
        return (await phones.shows("started", times=2)).text

    return begin


async def test_a_linked_device_makes_it_a_group_though_the_first_has_none(begin, device, site):
    assert "in a new whatsapp chat" in await begin(device)
    [chat] = parse(site.list.read_text()).get("0012").chats
    assert device.groups[chat.channel_id].GroupName.Name == chat.builder == "0012-api-docs"
    for times, command in enumerate(("!new repos/web", "!attach 0012-slack-gateway", "!detach"), 1):
        await device.say(command, chat=chat.channel_id)
        await device.shows("take this one back", chat.channel_id, times)
    for command, reply in (("!attach 0012-api-docs", "Attached"), ("!new", "starts a fresh session")):
        await device.say(command, chat=chat.channel_id)
        await device.shows(reply, chat.channel_id)
    await device.say("hello", chat=chat.channel_id)
    await device.shows("Echo: hello", chat.channel_id)
    await device.say("!history 0012-api-docs")
    await device.shows("hello")


async def test_the_cloud_api_says_why_it_cannot(begin, cloud):
    said = await begin(cloud)
    assert "!to 0012-api-docs TEXT" in said and "Groups need a linked device" in said

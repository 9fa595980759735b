"""Real OpenCode through each transport, from prompt to permission to answer, and with builders and digests."""

from adapters.whatsapp.identities import conversation
from adapters.whatsapp.settings import WhatsAppSettings
from gateway.state.outbox import Outbox
from tests.support.gateway import eventually
from tests.support.whatsapp import MIA, PEOPLE, SAM
from tests.support.whatsapp_device import GROUP
from tests.support.whatsapp_events import address

REQUEST = "?*\n\n```\nrm -rf build\n```"
ANSWER = "Removed the build directory."


async def test_a_command_is_prompted_and_allowed_with_a_thumb_in_a_group(make_gateway, device):
    gateway = make_gateway(slack=None, people=PEOPLE)
    device.link(gateway.state_dir / "whatsapp")
    await gateway.start_here({"whatsapp": (device.adapter(), WhatsAppSettings(send_every=0))})

    await device.say("@15555550199 #permission", SAM, GROUP)
    request = await device.shows(REQUEST, GROUP)
    await eventually(lambda: gateway.parts[Outbox].sent_as(conversation(GROUP), request.id))
    await device.react(request, "👍🏽", MIA)
    await device.shows(ANSWER, GROUP)
    await device.shows("✅ Done", GROUP)

    assert [text.split("\n")[0].split(" · ")[0] for text in device.texts(GROUP)] == [
        "✅ Done",
        "✅ Allowed by mia",
        ANSWER,
    ]


async def test_a_prompt_survives_a_kill_after_its_200_and_is_allowed_with_a_button(make_gateway, cloud, model):
    gateway = await make_gateway(slack=None, people=PEOPLE, whatsapp=cloud.settings()).start()
    cloud.webhook = f"{gateway.url}/webhooks/whatsapp"
    await cloud.say("!new")
    await eventually(cloud.posts)
    await cloud.say(prompt := "#permission from a business number")
    gateway.kill()
    await gateway.start_here()
    cloud.webhook = f"{gateway.url}/webhooks/whatsapp"

    request = await cloud.shows(REQUEST)
    assert list(request.buttons) == ["Allow", "Allow for session", "Deny"]
    await cloud.press(request, "Allow")
    await cloud.shows(ANSWER)

    assert len(cloud.showing("✅ Allowed by sam")) == len(cloud.showing(ANSWER)) == 1
    assert sum(prompt in seen for seen in model.prompts()) == 1


async def test_a_second_builder_gets_a_group_of_its_own_and_a_digest_is_acted_on_by_number(make_gateway, device, site):
    gateway = make_gateway(slack=None, people=PEOPLE, workspace=str(site.root))
    device.link(gateway.state_dir / "whatsapp")
    await gateway.start_here({"whatsapp": (device.adapter(), WhatsAppSettings(send_every=0))})
    await device.say("!bind category ai-dev", SAM, GROUP)
    await device.say("!whoami", MIA, GROUP)
    await device.say("!builder start 12 --idle", SAM, GROUP)
    await device.shows("0012-slack-gateway", GROUP)
    await device.say("!builder start 13 --idle", SAM, GROUP)
    await device.shows("in a new whatsapp chat", GROUP)

    [_, second] = device.groups
    assert device.groups[second].GroupName.Name == "0013-market-maker"
    assert {address(member.JID) for member in device.groups[second].Participants} == {device.me, SAM, MIA}
    await device.say("#permission in its own group", MIA, second)
    await device.shows(REQUEST, second)

    await device.say("!digest")
    await device.shows("`1 allow` or `1 deny`")
    await device.say("1 allow")
    await device.shows(ANSWER, second)

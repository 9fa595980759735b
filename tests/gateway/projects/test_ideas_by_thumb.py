"""From an idea to a builder in WhatsApp, with a spec that is too long to share a message with buttons."""

from tests.adapters.whatsapp.conftest import cloud, device, phones, start  # noqa: F401
from tests.advice.office import Office
from tests.gateway.projects.drafting import Drafting


async def test_a_quote_amends_and_a_tap_or_its_word_approves(start, phones, cloud, site):  # noqa: F811
    bay = await start(phones, workspace=str(site.root))
    bay.agent.workspace, drafting = Office(site).agent.workspace, Drafting(bay.agent)
    drafting.drafts["spec"] += "\nEach order is a row. " * 60

    async def tap(label, under, times=1):
        post = await phones.shows(under, times=times)
        await bay.drained()
        await (phones.press(post, label) if phones is cloud else phones.say(label, quote=post))

    await phones.say("!idea Order export")
    spec = await phones.shows("Orders come as CSV.")
    await bay.drained()
    await phones.say("also as JSON", quote=spec)
    await phones.shows("also as JSON")
    await tap("Approve", "what to change", times=2)
    await tap("Approve", "what to change", times=3)
    await tap("Start", "is now planned")
    await phones.shows("Echo: Read the spec and plan")
    assert site.built() == ["0016-order-export"] and len(bay.agent.prompts) == 4

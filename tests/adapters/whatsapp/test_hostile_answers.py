"""Answers that once stalled the gateway or silenced a chat, from real OpenCode through to the phone."""

from tests.fuzz.texts import HOSTILE
from tests.support.model import script
from tests.support.whatsapp import PEOPLE


async def test_each_arrives_and_the_chat_goes_on(make_gateway, cloud):
    gateway = await make_gateway(slack=None, people=PEOPLE, whatsapp=cloud.settings()).start()
    cloud.webhook = f"{gateway.url}/webhooks/whatsapp"
    answers = [HOSTILE["a table with short rows"](2400), "[" * 4900, f"{'*' * 700}word{'*' * 700}"]

    await cloud.say("!new")
    for number, answer in enumerate(answers):
        await cloud.say(script({"text": f"{answer}\n\nEnd of {number}"}))
        await cloud.shows(f"End of {number}")

    shown = "".join(cloud.texts())
    assert shown.count("[") >= 4900 and answers[2] in shown and shown.count("\na") >= 1199

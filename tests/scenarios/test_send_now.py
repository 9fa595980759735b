from tests.support.gateway import eventually
from tests.support.model import bash, script


async def test_a_queued_prompt_joins_the_running_turn_once_and_thanks_starts_none(gateway, dm, model):
    await dm.say(script({"gate": "send now", "tools": [bash("true")]}, {"text": "Unsteered"}))
    await eventually(lambda: model.reached("send now"))
    await dm.say("use spaces")
    queued = await dm.shows("Queued")
    for _ in range(2):
        await dm.press(queued, "Send now")
    await dm.shows("Passed on")
    model.release("send now")
    await dm.shows("Echo: use spaces")
    await dm.say("Thanks!")
    await dm.say("one more")
    await dm.shows("Echo: one more")
    assert model.prompts()[-2:] == ["use spaces", "one more"] and len(dm.showing("Echo: use spaces")) == 1

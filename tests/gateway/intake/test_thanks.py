import pytest

from gateway.intake.thanks import NOT_SENT, is_thanks
from tests.support.memory import THERE


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Thanks!",
            "thank you",
            "THANK YOU SO MUCH!!",
            " thx ",
            "ty",
            "Cheers, mate.",
            "thanksss",
            "many thanks 🙏🏽",
        ),
        *(
            "🙏",
            ":pray::skin-tone-3:",
            "Thanks ❤️",
            "thanks :)",
            "thanks :-)",
            "Perfect — thanks",
            "ok thanks",
            "👍",
            ":+1:",
        ),
    ],
)
def test_thanks(text):
    assert is_thanks(text)


@pytest.mark.parametrize(
    "text",
    [
        *("thanks, now fix X", "yes thanks", "no thanks", "thanks?", "ok", "great", "thanks 2", "thanks 👎", "", "❤️"),
        *("thanks for nothing", "typo", "thanks.md", "!thanks", "add a thank you page", "> quoted\nthanks"),
    ],
)
def test_more_than_thanks(text):
    assert not is_thanks(text)


async def after(memory, answer, text):
    """What the agent was sent, and what was posted."""
    await memory.keep_busy()
    memory.agent.finish(answer)
    await memory.drained()
    seen = len(memory.channel.posts)
    await memory.say(text)
    await memory.drained()
    return memory.agent.prompts[1:], memory.channel.texts()[seen:]


@pytest.mark.parametrize(
    ("answer", "text", "posted"),
    [
        ("Fixed.", "Thanks!", []),
        ("Fixed.", "Great, thanks", []),
        ("Fixed. Let me know if you need anything else!", "Perfect, thanks", []),
        ("Fixed. Is there anything else I can help with?", "Thanks!", []),
        ("Fixed.", "ok thanks", [NOT_SENT]),
        ("Fixed.", "👍", [NOT_SENT]),
        ("Fixed. Shall I push it?", "Thanks!", [NOT_SENT]),
    ],
)
async def test_it_starts_no_turn_and_says_so_if_it_could_have_meant_more(memory, answer, text, posted):
    assert await after(memory, answer, text) == ([], posted)


@pytest.mark.parametrize("text", ["👍", "great, thanks", "ok thx"])
@pytest.mark.parametrize(
    "answer", ["Shall I push it?", "Let me know and I’ll push it.", "Shall I push? Anything else?"]
)
async def test_a_go_ahead_is_a_prompt(memory, answer, text):
    assert (await after(memory, answer, text))[0] == [text]


async def test_a_client_that_waits_gets_its_receipt_and_no_session_starts(memory):
    memory.channel.abilities = type(memory.channel.abilities)(max_size=500, receipts=True, whole_cards=True)
    assert await memory.ask("thanks", THERE) == ""
    assert "no session here" in await memory.ask("!queue", THERE)

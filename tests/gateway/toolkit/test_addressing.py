"""Which messages in a group speak to someone else."""

import re

import pytest

from gateway.toolkit.addressing import speaks_to_someone

MENTION = re.compile(r"@(?:kim|lee)")


@pytest.mark.parametrize(
    "text",
    [
        "@kim could you revert this after lunch?",
        "  @kim: revert it",
        "@kim",
        "Hey @kim, look",
        "ok thanks @kim!",
        "👋 @kim and @lee have a look",
        "That looks wrong. @kim can you revert it?",
        "could you revert this, @kim?",
        "Is this right? @kim",
        "what do you think @kim?",
        "> what the agent said\n@kim please check",
        "> what the agent said\n@kim revert it",
    ],
)
def test_it_speaks_to_someone(text):
    assert speaks_to_someone(text, MENTION)


@pytest.mark.parametrize(
    "text",
    [
        "ask @kim's question again",
        "@kim’s branch is broken, fix it",
        "@kim says the build is red. Fix it",
        "can you assign it to @kim?",
        "add the reviewers @kim, @lee",
        "fix the build, cc @kim",
        "Fix it. @kim wants it today",
        "> @kim could you revert this?\nDo that",
        "`@kim` is not escaped",
        "@pytest.fixture is missing",
        "",
    ],
)
def test_it_only_speaks_of_someone(text):
    assert not speaks_to_someone(text, MENTION)


async def test_a_mention_that_was_typed_out_counts_if_it_names_one_of_the_people(memory):
    prompts = ["hello", "@mia/client is outdated", "@Override is missing"]
    await memory.say(prompts[0])
    for text in ("@Mia could you revert this after lunch?", *prompts[1:]):
        await memory.say(text, addressed=False)
    await memory.drained()
    assert memory.agent.prompts == prompts

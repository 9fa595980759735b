"""How few runs find who fails together, and how much of it one message shows."""

from itertools import combinations

from bindings.builders import Builder
from gateway.projects.rehearsals.news import news_card
from gateway.projects.rehearsals.records import Finding, Rehearsed
from gateway.projects.rehearsals.search import MOST_PASSES, MOST_RUNS, failing_together
from tests.support.memory import HERE

TWENTY = [f"{number:04}" for number in range(1, 21)]


async def search(*failing, apart=()):
    runs = set()

    async def run(cast, again):
        runs.add((cast, again))
        assert not any(set(each) <= set(cast) for each in apart)
        return "failed" if any(set(each) <= set(cast) for each in failing) else "passed"

    found = [(cast, len(runs)) async for cast in failing_together(TWENTY, apart, run)]
    return dict(found), len(runs)


async def test_twenty_that_pass_cost_one_run_and_conflicts_a_few_more():
    assert await search() == ({}, 1)
    assert await search(apart=list(zip(TWENTY[::2], TWENTY[1::2], strict=True))) == ({}, MOST_PASSES)


async def test_any_pair_among_twenty_is_proved_within_the_cap():
    for pair in combinations(TWENTY, 2):
        found, _ = await search(pair)
        assert list(found) == [pair]
        assert found[pair] <= MOST_RUNS


async def test_one_that_fails_alone_or_a_red_base_is_no_finding_and_three_can_be_one():
    pair, three = (TWENTY[4], TWENTY[9]), (TWENTY[1], TWENTY[7], TWENTY[12])
    assert list((await search((TWENTY[2],), pair))[0]) == [pair]
    assert list((await search(three))[0]) == [three]
    assert await search(()) == ({}, 6)


def test_190_conflicts_are_one_short_message_and_a_file():
    builders = [Builder(name=name, project=name, session="", home=HERE) for name in TWENTY]
    scene = Rehearsed(repo="web", base="main")
    news = [(scene, Finding(kind="conflict", builders=pair, where="`a`")) for pair in combinations(TWENTY, 2)]
    card = news_card(news, builders, with_output=True)
    assert len(card.text) < 500
    assert card.files[0].content.count(b" conflict in ") == 190

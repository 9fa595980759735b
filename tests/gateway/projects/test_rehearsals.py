"""What a rehearsal tells, whom and how often, and when it runs."""

import asyncio
import os

import pytest

from tests.gateway.projects.rehearsing import DM, NAMES, Rehearsing
from tests.support.gateway import eventually
from tests.support.memory import HERE
from tests.support.workspace import commit, git, write

NOT_BOTH = "if test -e a && test -e b; then %s; fi"


@pytest.fixture
def launch(start, site, monkeypatch):
    return lambda *commands, **projects: Rehearsing(site).launch(start, monkeypatch, *commands, **projects)


def files_in(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


async def test_a_conflict_is_told_once_to_the_owner_alone_and_again_if_it_comes_back(launch, site):
    memory = await (await launch()).cast(13, 15)
    memory.commit(13, {"routes.ts": "13\n"})
    memory.commit(15, {"routes.ts": "15\n"})
    [card] = await memory.round()
    assert card.text == (
        "⚠️ Rehearsal: 13 and 15 conflict in `routes.ts` (`web`).\n\n"
        "Land one first, then have the other catch up. After 13: "
        "`!to 15 merge the latest main and resolve the conflicts`"
    )
    assert (memory.news(HERE), memory.agent.prompts) == ([], [])

    await memory.stop()
    memory = await launch()
    memory.commit(15, {"routes.ts": "fifteen\n"})
    assert await memory.round() == []
    for command in ("!builder stop 13", f"!builder start {NAMES[13]} --idle"):
        await memory.say(command)
        assert await memory.round() == []
    memory.commit(15, {"routes.ts": "13\n"})
    assert await memory.round() == []
    memory.commit(15, {"routes.ts": "15\n"})
    assert await memory.round() == [card]
    await memory.turn("true")
    assert not [prompt for prompt in memory.agent.prompts if "conflict" in prompt]


async def test_a_failure_together_is_proved_in_a_furnished_tree_that_leaves_no_trace(launch, site):
    web = site.repos / "web"
    commit(web, {".gitignore": "build/\n.env\n", ".worktreeinclude": ".env\n"})
    git(web, "-c", "protocol.file.allow=always", "submodule", "add", site.remotes / "ai-dev.git", "lib")
    commit(web, {".env": "API_TOKEN=s3cr3t-0f-th3-r3p0\n"})
    git(web, "push")
    fails = NOT_BOTH % 'seq 99; echo "Error: $PWD/b calls what is gone, $(cat .env)"; exit 1'
    memory = await launch(
        f"test -e build/ready; test -e .env; test -e lib/README.md; {fails}", "mkdir build; :>build/ready"
    )
    await memory.cast(13, 14, 15)
    memory.commit(13, {"a": ""})
    memory.commit(14, {"c": "14"})
    memory.commit(15, {"b": "", "c": "15"})
    before = files_in(site.repos, site.builders)
    [card] = await memory.round()
    assert "- 13 and 15 each pass alone, and they fail together: `echo " in card.text
    assert "- 14 and 15 conflict in `c` (`web`)." in card.text
    assert "Error: b calls what is gone, API_TOKEN=[secret]" in card.text
    assert {path for path, _ in files_in(site.repos, site.builders).items() ^ before.items()} == set()
    assert site.built() == list(NAMES.values())
    assert len(memory.runs()) == 5  # two trees, each of the pair alone, and the pair again

    memory.commit(13, {"more": ""})
    assert await memory.round() == []
    assert len(memory.runs()) == 7


@pytest.mark.parametrize(
    ("check", "setup"),
    [
        (NOT_BOTH % "kill -KILL $$", ""),
        (NOT_BOTH % "no-such-program", ""),
        (NOT_BOTH % "sleep 60", ""),
        ("test -e build", f"{NOT_BOTH % 'exit 1'}; mkdir build"),
        (NOT_BOTH % "mkdir ../../../flaked && exit 1 || :", ""),
        ("test ! -e b", ""),
    ],
    ids=["killed", "missing", "timed out", "failed setup", "flaky", "fails alone"],
)
async def test_nothing_is_said_without_evidence(launch, check, setup):
    memory = await (await launch(check, setup, check_time_limit=1 if "sleep" in check else 60)).cast(13, 15)
    memory.commit(13, {"a": ""})
    memory.commit(15, {"b": ""})
    assert await memory.round() == []
    assert 1 <= sum(script.arguments[:2] == ("check", "run") for script in memory.scripts) <= 4


async def test_it_gives_way_to_a_turn_is_seen_by_no_command_and_goes_on_later(launch, site):
    go = site.root / ".git/go"
    memory = await launch(NOT_BOTH % f"until test -e {go}; do sleep 0.05; done; echo Error: private; exit 1")
    await memory.cast(13, 15, direct=False)
    memory.commit(13, {"a": ""})
    memory.commit(15, {"b": ""})
    await memory.stir()
    await eventually(memory.runs)
    assert ".rehearsal" in site.built()
    assert "ehearsal" not in repr([await memory.reply(command) for command in ("!builders", "!reconcile")])

    await memory.say("!to 13 wait")
    await eventually(lambda: ".rehearsal" not in site.built())
    memory.scripts.clear()
    await asyncio.sleep(0.3)  # several quiet periods
    assert memory.scripts == []
    go.touch()
    memory.agent.finish("Done")
    await eventually(lambda: memory.news(HERE))
    assert "private" not in memory.news(HERE)[0].text.split("`", 2)[2]  # the owner has only this shared chat


async def test_the_workspace_is_left_alone_with_one_builder_with_no_news_and_when_it_is_off(launch):
    memory = await (await launch("true")).cast(13)
    memory.commit(13, {"a": ""})
    await memory.round()
    assert memory.scripts == []
    await memory.cast(15)
    memory.commit(15, {"b": ""})
    await memory.round()
    memory.scripts.clear()
    await memory.stir()
    await eventually(lambda: memory.scripts)
    await asyncio.sleep(0.5)  # many quiet periods
    assert {script.arguments for script in memory.scripts} == {(NAMES[13], NAMES[15])}  # a look at the heads
    assert (len(memory.scripts) <= 2, len(memory.runs())) == (True, 1)  # the last round may have left one due

    await memory.stop()
    memory = await launch("true", rehearse=False)
    await memory.stir()
    await asyncio.sleep(0.3)
    assert memory.scripts == []


async def test_two_builders_of_one_project_are_named_in_full(launch):
    memory = await (await launch()).cast(13, 15)
    await memory.say("!builder start 13 second-try --idle")
    await memory.channel.shows("rules")
    await memory.say("none")
    await memory.channel.shows("`0013-second-try` started")
    for number, builder in enumerate((13, "0013-second-try", 15)):
        memory.commit(builder, {"a": str(number)})
    [card] = await memory.round()
    assert "- `0013-market-maker` and `0013-second-try` conflict" in card.text
    assert "- `0013-second-try` and 15 conflict" in card.text


async def test_an_old_git_is_named_once_in_the_log(launch, tmp_path, monkeypatch):
    memory = await (await launch()).cast(13, 15)
    await memory.round()
    write(tmp_path, {"old/git": "#!/bin/sh\necho git version 2.34.1\n"})
    (tmp_path / "old/git").chmod(0o755)
    warnings = []
    monkeypatch.setattr("gateway.projects.rehearsals.rounds.log.warning", lambda _, git: warnings.append(git))
    monkeypatch.setenv("PATH", f"{tmp_path}/old:{os.environ['PATH']}")
    assert (await memory.round(DM), warnings) == ([], ["2.34.1"])

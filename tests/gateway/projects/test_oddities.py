"""Builders that were made by hand, left half-made or oddly named, and lists with mistakes in them."""

import pytest

from bindings.builders import Builder
from bindings.ids import Conversation
from bindings.projects import Project
from gateway.projects.names import builder_name, is_regular, project_file
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.workspace import commit, git, write

pytestmark = pytest.mark.usefixtures("plain_shell")
LONG = "a very long name that only just fits its"


async def test_a_builder_with_no_project_is_started_again_by_its_name(terminal, site):
    git(site.root, "clone", site.remotes / "web.git", site.builders / "My scratch")
    await terminal.confirm("!reconcile")
    await terminal.ask("!builder stop scratch")
    assert "`!builder start My scratch`" in await terminal.say("!to scratch hello")
    assert 'started again. Talk to it with `!to "My scratch" TEXT`' in await terminal.say("!builder start My scratch")
    assert "`My scratch` idle\n`My scratch` on `main` · clean" in await terminal.say("!builders")

    site.edit("    repos: [web]\n", "    repos: [web]\n    notes: Built in My scratch\n")
    assert "Give `My scratch` to **0013" in (await terminal.confirm("!reconcile"))[0]


async def test_no_agent_starts_in_a_folder_without_a_repository(terminal, site):
    write(site.builders, {"0012-notes/a.txt": ""})
    assert "holds no git repository" in await terminal.say("!builder start 12")
    assert site.list_changes() == []


async def test_repositories_chosen_for_a_failed_start_are_not_kept(terminal, site):
    git(site.repos, "init", "empty")
    assert "No builder was made" in await terminal.say("!builder start 14 +empty")
    assert site.list_changes() == []


async def test_work_in_a_half_made_builder_is_deleted_only_on_confirm(terminal, site):
    git(site.repos / "ai-dev", "worktree", "add", "-b", "mine", site.builders / "0012-slack-gateway/ai-dev")
    commit(site.builders / "0012-slack-gateway/ai-dev", {"a.txt": ""})
    write(site.builders, {".0012-slack-gateway.unfinished": "0012-slack-gateway\nai-dev main\n"})
    assert "`!builder start 0012 0012-slack-gateway`" in await terminal.say("!reconcile")
    asked, _ = await terminal.confirm("!builder start 0012 0012-slack-gateway", "no")
    assert "It is deleted first, with:\n- 1 commit found only in `ai-dev`" in asked
    assert site.branches("ai-dev") == ["main", "mine"]


async def test_two_starts_at_once_make_one_builder(terminal, site):
    causes = [await terminal.send(f'!builder start 12 "{LONG}" --idle') for _ in range(2)]
    refused, started = sorted([(await terminal.response_to(cause)).text for cause in causes])
    assert "is running already" in refused
    assert "started" in started
    [name] = site.built()
    await terminal.ask("!builder stop 12")
    assert "started" in await terminal.say(f"!builder start {name} --idle")
    assert site.built() == [name]


async def test_a_second_builder_is_told_that_it_is_not_alone(terminal):
    await terminal.ask("!builder start 12 --idle")
    await terminal.confirm("!builder start 12 docs", "!answer None")
    [answer] = await eventually(lambda: terminal.cards("answer"))
    assert "You share it with 0012-slack-gateway" in answer.text


async def test_diff_takes_a_builders_number_anywhere_and_shows_no_assistants_folder(make_gateway, slack, dm, site):
    terminal = await (await make_gateway(assistant={"enabled": True}).start_here()).terminal()
    await slack.connected()
    await terminal.ask("!builder start 12 --idle")
    write(site.builders, {"0012-slack-gateway/ai-dev/a.txt": "a\n"})
    await terminal.ask("!new")
    assert "`ai-dev/a.txt`" in await terminal.say("!diff 12")
    await dm.say("hello")
    await dm.shows("Echo: hello")
    await dm.say("!diff")
    await dm.shows("Add the builder's name")


async def test_the_list_gives_away_no_dm_and_a_typo_takes_away_no_chat(terminal, slack, dm, site):
    await dm.ask("!whoami")
    await Chat(slack, "C5").ask("!bind 12")
    site.edit("    repos: [web]\n", "    repos: [web]\n    chat_binding: {platform: slack, channel_id: DSAM}\n")
    site.edit('title: "Slack gateway"', "title: [unclosed")
    assert (await terminal.say("!reconcile")).startswith("For you to look at:\n- Line 5: Project 0012 cannot be read")


def test_only_a_regular_name_is_left_to_the_taskfile():
    def regular(name, project):
        return is_regular(Builder(name=name, project=project, session="", home=Conversation(channel="", place="")))

    assert regular(builder_name(Project(id="0012"), LONG), "0012")
    assert not any([regular("12-gateway", "0012"), regular("scratch", ""), regular("0012-My try", "0012")])


def test_history_is_not_saved_inside_a_builder():
    assert project_file(Project(id="0012", folder=".builders/0012-x/web/docs"), "h.md") == ".ai/projects/h.md"

"""Only an owner merges, and only the commit that was shown. Then the workspace and the project follow."""

import asyncio

import pytest

from gateway.contracts.errors import Uncertain
from tests.gateway.projects.checking import NAME
from tests.gateway.projects.proposing import BRANCH
from tests.support.gateway import eventually
from tests.support.memory import THERE
from tests.support.workspace import commit, git, write


async def test_merge_takes_the_commit_that_was_shown_by_an_allowed_method(proposing, site):
    it = await proposing()
    it.repo.allow_only("squash")
    await it.propose()
    ready = await it.green()
    await it.press(ready, "Merge", sender="mia")
    await it.drained()
    later = it.push({"cart.js": "two\n"})
    await it.press(ready, "Merge")
    assert later[:7] in (await it.news("Nothing was merged, as it has changed since it was shown")).text
    assert not it.is_merged()

    ready = await it.green(later, times=2)
    await it.press(ready, "Merge")
    await it.news(f"into `main`, at `{later[:7]}`")
    await it.news("as committed?")
    assert git(site.repos / "web", "rev-list", "--count", "HEAD") == "2"
    assert (site.repos / "web/cart.js").read_text() == "two\n"
    await it.press(ready, "Merge")
    await it.news("Nothing was merged, as it is merged already")
    assert "status: implemented" in site.list.read_text()
    assert (site.builders / NAME).exists()


async def test_a_push_between_the_last_look_and_the_merge_merges_nothing(proposing):
    it = await proposing()
    await it.propose()
    ready, [forge] = await it.green(), it.forges()
    merge = forge.merge

    async def overtaken(*arguments):
        it.push({"cart.js": "sneaked in\n"})
        await merge(*arguments)

    forge.merge = overtaken
    await it.press(ready, "Merge")
    await it.news("Nothing was merged, as it has changed since it was shown")
    assert not it.is_merged()


async def test_the_forges_refusal_is_told(proposing):
    it = await proposing()
    it.repo.protect("main")
    await it.propose()
    await it.press(await it.green(), "Merge")
    assert "approv" in (await it.news("was not merged.")).text
    assert not it.is_merged()


@pytest.mark.parametrize("fault", ["killed before", "killed after", "no reply"])
async def test_a_merge_that_is_cut_off_happens_once_and_is_told_once(proposing, fault):
    it = await proposing()
    await it.propose()
    ready, [forge], reached = await it.green(), it.forges(), asyncio.Event()
    merge = forge.merge

    async def cut_off(*arguments):
        if fault != "killed before":
            await merge(*arguments)
        reached.set()
        if fault == "no reply":
            raise Uncertain("Gitea stopped answering.")
        await asyncio.Future()

    forge.merge = cut_off
    await it.press(ready, "Merge")
    await reached.wait()
    if fault != "no reply":
        await it.stop()
        await it.relaunch()
    await it.news("as committed?")
    await it.news("🟣 Merged [web#1]")
    await it.rounds()
    assert [len(it.told(text)) for text in ("🟣 Merged [web#1]", "is merged", "Nothing was merged")] == [1, 1, 0]


async def test_what_is_not_green_is_merged_only_on_a_confirm_that_names_why_and_red_never(proposing):
    it = await proposing(check="false")
    await it.build()
    await it.checked_turn("cd web && echo 1 >cart.js && git add . && git commit -qm Cart && git push -q origin HEAD")
    it.head, it.number = git(it.web, "rev-parse", "HEAD"), it.repo.open(BRANCH)
    await it.red()
    assert "as a check has failed" in await it.answer("!pr merge web#1")
    it.repo.status(it.head, "test", "passed")
    await it.news("✅ 1 check passed")
    assert not it.told("is ready to merge")
    await it.say("Merge it!")
    await it.news("though Patchbay's own check failed?")
    assert not it.is_merged()
    await it.say("yes")
    await eventually(it.is_merged)


async def two_repositories(proposing, site):
    site.edit("repos: [web]", "repos: [web, ai-dev]")
    it = await proposing()
    await it.build()
    it.api, it.api_head = it.repos["ai-dev"], it.push({"api.py": "1\n"}, it.web.parent / "ai-dev")
    it.head = it.push({"cart.js": "one\n"})
    it.api.open(BRANCH)
    it.number = it.repo.open(BRANCH)
    await it.news("📬", 2)
    await it.green()
    return it


async def test_land_asks_once_and_stops_at_the_first_that_is_not_ready(proposing, site):
    it = await two_repositories(proposing, site)
    it.api.status(it.api_head, "test", "pending")
    await it.say("!land market", THERE)
    asked = (await it.news("They go in this order")).text
    assert asked.index("1. [web#1]") < asked.index(f"`{it.head[:7]}` Work") < asked.index("2. [ai-dev#1]")
    await it.say("!allow", THERE)
    landed = (await it.news("Landed 1 of 2")).text
    assert "Stopped at [ai-dev#1]" in landed
    assert "its checks are still running" in landed
    assert (it.is_merged(), it.is_merged(1, it.api)) == (True, False)
    await it.news("is merged.")
    assert not it.told("as committed?")
    assert "Nothing can land yet" in await it.answer("!land 13")


async def test_land_is_for_the_commits_that_were_shown_and_goes_on_after_a_kill(proposing, site):
    it = await two_repositories(proposing, site)
    it.api.status(it.api_head, "test", "passed")
    await it.news("is ready to merge", 2)
    await it.say("!land")
    await it.news("They go in this order")
    await it.green(it.push({"cart.js": "two\n"}), times=3)
    await it.say("!allow")
    await it.news("That changed after you were asked")
    assert not it.is_merged()

    [forge], reached = it.forges(), asyncio.Event()
    merge = forge.merge

    async def cut_off(*arguments):
        await merge(*arguments)
        reached.set()
        await asyncio.Future()

    forge.merge = cut_off
    await it.say("!allow")
    await reached.wait()
    await it.stop()
    await it.relaunch()
    assert (await it.news("All has landed")).text.count("🟣") == 2
    await it.news("as committed?")
    assert it.is_merged(1, it.api)


async def test_committed_is_not_offered_while_a_repository_has_work_with_no_pull_request(proposing, site):
    site.edit("repos: [web]", "repos: [web, ai-dev]")
    it = await proposing()
    await it.propose()
    await it.turn("cd ai-dev && echo 1 >api.py && git add . && git commit -qm API")
    it.repo.merge(it.number)
    assert "`ai-dev` still has work to propose" in (await it.news("is merged.")).text
    await it.rounds()
    assert not it.told("as committed?")


async def test_a_folder_with_changes_is_left_and_builders_that_are_behind_are_offered_a_sync(proposing, site):
    it = await proposing()
    await it.say("!builder start 15 --idle", THERE)
    await it.channel.shows("Start builder", THERE)
    await it.say("!allow", THERE)
    await it.channel.shows("started", THERE)
    await it.propose()
    write(site.repos / "web", {"README.md": "mine\n"})
    it.repo.merge(it.number)
    assert "`repos/web` was left behind, as it has uncommitted changes." in (await it.news("as committed?")).text
    assert not (site.repos / "web/cart.js").exists()

    offer = await it.news("a builder is behind")
    assert "`0015-rate-limits`: 2 commits in `web`" in offer.text
    await it.press(offer, "Sync")
    [prompt] = await eventually(lambda: it.agent.prompts)
    assert prompt.startswith("`origin/main` has 2 new commits in `web`")
    assert "0013" not in prompt


@pytest.mark.parametrize("left", ["closed", "not pushed", "pushed after the merge"])
async def test_committed_is_not_offered_while_work_is_in_no_merged_pull_request(proposing, site, left):
    it = await two_repositories(proposing, site)
    if left == "closed":
        it.api.close(1)
    else:
        it.api.merge(1)
        await it.news("is merged.")
        await it.turn(
            "cd ai-dev && echo 2 >api.py && git commit -qam More" + " && git push origin HEAD" * ("after" in left)
        )
    it.repo.merge(it.number)
    await it.news("`ai-dev` still has work to propose")
    await it.rounds()
    assert not it.told("as committed?")


async def test_a_squash_with_someone_elses_commit_and_a_scratch_repository_leave_nothing_owed(proposing):
    it = await proposing()
    it.repo.allow_only("squash")
    await it.propose()
    await it.turn("git init -q scratch && cd scratch && git commit -q --allow-empty -m A && git checkout -qb try")
    commit(it.web.parent / "scratch", {"notes.txt": "x"})
    await it.green(it.push_as_a_person(BRANCH, {"cart.js": "theirs\n"}))
    it.repo.merge(it.number)
    await it.news("as committed?")
    assert not (await it.reply("!pr 13")).actions


async def test_after_an_undo_the_last_merge_offers_to_finish(proposing):
    it = await proposing()
    await it.press((await it.propose()).card, "Undo")
    await it.news("is now implementing")
    it.repo.merge(it.number)
    await it.press(await it.news("is still implementing"), "Finished")
    await it.news("from implementing to committed?")


async def test_a_review_that_the_builder_never_had_outlasts_a_later_commit(proposing):
    it = await proposing()
    await it.propose()
    it.repo.review(it.number, "kim", "asks for changes", "This loses money")
    await it.news("needs work")
    it.repo.status(it.push({"README.md": "typo\n"}), "test", "passed")
    await it.news("✅ 1 check passed")
    await it.steady()
    assert "not ready, as changes were asked for by kim" in (await it.reply("!digest")).text
    assert "Merged though changes were asked for by kim" in await it.answer("!land it now")


async def test_a_landing_whose_end_is_not_known_says_so(proposing):
    it = await proposing()
    await it.propose()
    await it.green()
    await it.say("!land", THERE)
    await it.news("Merge this for")
    [forge] = it.forges()

    async def silent(*_):
        forge.pull = silent
        raise Uncertain("Gitea stopped answering.")

    forge.merge = silent
    await it.say("!allow", THERE)
    assert "Nothing has landed" not in (await it.news("which may have been merged")).text


async def test_each_way_to_say_merge_asks_and_none_reaches_the_agent(proposing):
    it = await proposing()
    await it.propose()
    await it.green()
    assert "`2 merge`" in (await it.reply("!digest")).text
    await it.turn("true")
    assert "Nothing was done" in await it.answer("2 merge")
    for words in ("please merge", "Merge web #1.", "land it", "!merge it", "!pr merge web", "!pr merge 1 please"):
        assert (await it.answer(words)).startswith(("❔ Merge [web#1]", "❔ Merge this for")), words
        await it.say("no")
        await it.drained()
    assert (await it.reply("!pr status")).footer == "Use `!pr merge REPO#N`"
    assert (it.agent.prompts, it.is_merged()) == (["$ true"], False)


async def test_a_merge_after_the_cleanup_still_brings_the_repository_forward(proposing, site):
    it = await proposing()
    await it.propose()
    await it.reply("!builder cleanup 13")
    await it.say("!allow")
    await it.news("Removed")
    it.repo.merge(it.number)
    await it.news("as committed?")
    assert (site.repos / "web/cart.js").exists()

"""Finding and following pull requests on a real Gitea: one card each, and a message only for what needs a person."""

import pytest

from gateway.contracts.errors import Unavailable
from gateway.projects.pulls.records import Pulls
from tests.gateway.projects.checking import NAME
from tests.gateway.projects.proposing import BRANCH
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE
from tests.support.workspace import commit, git, write


def broken(error):
    async def call(*_):
        raise error

    return call


async def test_one_card_is_edited_and_only_red_ready_and_merged_are_new_messages(proposing, site):
    it = await proposing()
    card = await it.propose()
    assert f"`{it.head[:7]}` into `main` · 1 file, +1 −0" in card.card.text
    assert "status: implemented" in site.list.read_text()
    before = len(it.channel.posts)

    it.repo.status(it.head, "test", "pending")
    it.repo.status(it.head, "lint", "passed")
    it.repo.comment(it.number, "kim", "Looking at it")
    await eventually(lambda: "1 check running · 1 passed" in card.card.text and "1 comment by kim" in card.card.text)
    await it.rounds()
    assert len(it.channel.posts) == before

    assert "test failed: 2 of 9 tests failed" in (await it.red()).text
    await it.green()
    assert [action.label for action in card.card.actions] == ["Merge", "Fix"]
    await it.rounds()
    assert not it.is_merged()
    it.repo.merge(it.number)
    await it.news("is merged. Mark **0013 Market maker** as committed?")
    await it.rounds()
    assert "Merged by kim" in card.card.text
    assert not card.card.actions
    assert len(it.channel.posts) == before + 3


async def test_green_takes_two_looks_at_the_same_checks(proposing):
    it = await proposing()
    card = await it.propose()
    await it.rounds()
    assert "It has no checks" in card.card.text
    [forge], looks = it.forges(), []
    checks = forge.checks

    async def one_more_each_time(repo, ref):
        looks.append(it.repo.status(it.head, f"check {len(looks)}", "passed"))
        return await checks(repo, ref)

    forge.checks = one_more_each_time
    await eventually(lambda: len(looks) > 4)
    assert not it.told("ready to merge")
    assert "more may come" in card.card.text
    forge.checks = checks
    await it.news("is ready to merge")


@pytest.mark.parametrize("unread", ["pull", "checks", "feedback"])
async def test_what_cannot_be_read_is_unknown_and_merges_nothing(proposing, unread):
    it = await proposing()
    card = await it.propose()
    ready, [forge] = await it.green(), it.forges()
    setattr(forge, unread, broken(Unavailable("Gitea cannot be reached.")))
    it.repo.comment(it.number, "eve", "Hello")
    await eventually(lambda: "nknown. Gitea cannot be reached." in card.card.text)
    assert "Merge" not in [action.label for action in card.card.actions]
    await it.press(ready, "Merge")
    await it.news("Nothing was merged")
    assert not it.is_merged()

    delattr(forge, unread)
    await eventually(lambda: [action.label for action in card.card.actions] == ["Merge"])
    assert len(it.told("is ready to merge")) == 1


async def test_a_second_one_and_a_closed_one_are_told_and_listed_and_a_strangers_fork_is_not(proposing, site):
    it = await proposing()
    await it.propose()
    it.repo.close(it.number)
    await it.news("was closed, and not merged")
    it.repo.reopen(it.number)
    await it.news("It is open again")
    it.repo.close(it.number)
    await it.news("was closed, and not merged", 2)

    fork = it.repo.fork()
    fork.write(BRANCH, {"theirs.txt": "x"}, by="eve")
    it.repo.open(f"eve:{BRANCH}", by="eve")
    assert "Opened [web#3]" in (await it.answer("!pr open 13"))
    await eventually(lambda: len(it.told("📬 **[web#3]")) == 1)
    listed = (await it.reply("!pr 13")).text
    assert listed.index("web#3") < listed.index("web#1")
    assert "closed" in listed
    assert "web#2" not in listed
    for command in ("!builders", "!project 13", "!digest", "!PR  Web #3.", f"!pr {it.repo.pull(3)['html_url']}/files"):
        assert "web#3" in (await it.reply(command)).text


async def test_undo_takes_back_what_it_did_to_its_project_for_good(proposing, site):
    it = await proposing()
    await it.press((await it.propose()).card, "Undo")
    await it.news("is now implementing")
    await it.red()
    assert site.list_changes() == ["-    status: planned", "+    status: implementing"]


async def test_nothing_is_repeated_after_a_restart_and_what_happened_meanwhile_is_told(proposing):
    it = await proposing()
    await it.propose()
    await it.red()
    await it.stop()
    it.repo.review(it.number, "kim", "asks for changes", "Rename it")
    await it.relaunch()
    await it.news("kim asks for changes")
    await it.rounds()
    assert (len(it.told("📬")), len(it.told("needs work"))) == (1, 2)


async def test_one_that_was_opened_and_merged_between_two_looks_is_told(proposing, site):
    it = await (await proposing()).build()
    await it.stop()
    it.push({"cart.js": "one\n"})
    it.repo.merge(it.repo.open(BRANCH), delete_branch=True)
    await it.relaunch()
    await it.news("as committed?")
    assert (site.repos / "web/cart.js").exists()
    assert not it.told("📬")


async def test_opening_is_offered_once_and_describes_the_spec_and_the_check(proposing, site):
    write(site.root, {".ai/projects/ai-dev/market/spec.md": "# Quotes\n\nAsk @kim. Fixes #1 with ghp_" + "a" * 36})
    it = await (await proposing(check="true")).build()
    await it.checked_turn("cd web && echo 1 >cart.js && git add . && git commit -qm Cart")
    offer = await it.news("has work to propose")
    await it.checked_turn("cd web && echo 2 >cart.js && git commit -qam More")
    await it.rounds()
    assert len(it.told("has work to propose")) == 1

    await it.press(offer, "Open")
    assert "2 commits into `main`" in (await it.news("has other commits now")).text
    await it.say("!allow")
    assert "own check passed on this commit" in (await it.news("📬")).text
    opened = it.repo.pull(1)
    assert opened["title"] == "Market maker"
    assert "# Quotes" in opened["body"]
    assert f"passed on {opened['head']['sha'][:12]}" in opened["body"]
    assert not any(live in opened["body"] for live in ("@kim", "#1", "ghp_a"))
    assert "open already" in await it.answer("!pr 13 open")


async def test_nothing_is_opened_without_commits_or_when_the_push_fails(proposing):
    it = await (await proposing()).build()
    assert "Have it commit its work first" in await it.answer("!pr open 13")
    git(it.web, "push", "origin", "HEAD")
    it.push_as_a_person(BRANCH, {"theirs.txt": "x"})
    commit(it.web, {"cart.js": "one\n"})
    assert "was not pushed, as the remote has other commits" in await it.answer("!pr open 13")
    assert await it.parts[Pulls].all() == []


async def test_the_card_flags_a_deleted_test_and_unpushed_work(proposing, site):
    it = await proposing()
    it.push({"cart.test.js": "test('adds', () => {\n  expect(add(1, 1)).toBe(2)\n})\n"}, site.repos / "web")
    card = await it.propose()
    await it.rounds()
    assert "🚩" not in card.card.text
    git(it.web, "rm", "cart.test.js")
    head = it.push({})
    await eventually(lambda: head[:7] in card.card.text)
    assert "`cart.test.js`" in (await it.green(head)).text.partition("🚩")[2]
    await it.turn("cd web && git commit -q --allow-empty -m Later")
    await eventually(lambda: "The builder has newer work" in card.card.text)


async def test_where_nothing_can_be_edited_a_change_that_needs_nobody_is_no_message(proposing):
    it = await proposing()
    it.channel.abilities = it.channel.abilities.__class__(max_size=5000, edits=False)
    card = await it.propose()
    it.repo.status(it.head, "test", "pending")
    await it.rounds()
    await it.green()
    await it.say("merge", reply_to=card.ref)
    await it.news("Merge [web#1]")
    assert not it.is_merged()
    assert len([post for post in it.channel.posts if post.card.kept_current]) == 1


async def test_one_that_gets_no_checks_is_told_in_the_end(proposing, monkeypatch):
    monkeypatch.setattr("gateway.projects.pulls.looking.WAIT_FOR_A_CHECK", 0.5)
    it = await proposing()
    await it.propose()
    news = await it.news("No check came")
    assert (news.actions, news.footer) == ((), "Merge it anyway with `!pr merge web#1`")


async def test_a_token_that_is_refused_is_told_once(proposing):
    it = await (await proposing()).build()
    await it.stop()
    await it.relaunch(token="f" * 40)
    assert "Patchbay cannot follow the pull requests of" in (await it.news("cannot follow")).text
    await it.rounds()
    assert len(it.told("cannot follow")) == 1


async def test_a_member_sees_only_those_of_their_chat_and_is_offered_no_merge(proposing):
    it = await proposing()
    await it.propose()
    await it.green()
    assert it.told("📬")[0].actions
    shown = await it.reply("!pr", HERE, sender="mia")
    assert "web#1" in shown.text
    assert not shown.actions
    for command in ("!pr", "!pr 13", f"!pr {NAME}", "!pr web#1", "!pr fix web#1", "!digest"):
        assert "/pulls/" not in (await it.reply(command, THERE, sender="mia")).text


async def test_a_commit_that_gets_no_checks_after_one_that_did_can_be_merged_in_the_end(proposing, monkeypatch):
    it = await proposing()
    await it.propose()
    await it.green()
    monkeypatch.setattr("gateway.projects.pulls.looking.WAIT_FOR_A_CHECK", 0.5)
    it.push({"README.md": "Only words\n"})
    await it.news("No check came")
    assert "though it has no checks?" in await it.answer("!pr merge")


async def test_a_renamed_repository_has_the_same_pull_requests(proposing):
    it = await proposing()
    await it.propose()
    it.repo.rename("shop")
    it.repo.comment(it.number, "kim", "Moved")
    await it.red()
    git(it.web, "remote", "set-url", "origin", it.repo.remote)
    await it.rounds(12)
    assert (len(await it.parts[Pulls].all()), len(it.told("📬")), len(it.told("needs work"))) == (1, 1, 1)
    assert "test failed" in (await it.reply(f"!pr {it.repo.pull(1)['html_url']}")).text


async def test_a_colleagues_branch_that_was_only_read_is_not_the_builders_but_one_it_made_is(proposing):
    it = await (await proposing()).build()
    it.repo.await_first_push()
    it.repo.call("kim", "POST", "/branches", {"new_branch_name": "kims"})
    it.repo.write("kims", {"kim.txt": "x"}, by="kim")
    it.repo.open("kims", by="kim")
    await it.turn("cd web && git fetch -q && git checkout -q kims")
    await it.rounds()
    assert await it.parts[Pulls].all() == []

    await it.turn(
        f"cd web && git checkout -q {BRANCH} && touch a && git add . && git commit -qm A && git switch -qc mine"
    )
    await it.say("!pr open")
    await it.news("📬 **[web#2]")


async def test_in_a_fork_it_says_where_it_was_opened_and_how_to_reach_upstream(proposing):
    it = await (await proposing()).build()
    git(it.web, "remote", "add", "upstream", it.repos["ai-dev"].remote)
    commit(it.web, {"cart.js": "one\n"})
    opened = await it.answer("!pr open")
    assert f"in `{it.repo.path}`" in opened
    assert "`!repo web base upstream/main`" in opened


async def test_a_folder_with_a_tab_in_its_name_hides_no_pull_request(proposing):
    it = await (await proposing()).build()
    git(it.web.parent, "clone", it.repo.remote, "a\tb")
    git(it.web.parent / "a\tb", "checkout", "-b", "other")
    await it.turn("true")
    it.push({"cart.js": "one\n"})
    it.repo.open(BRANCH)
    await it.news("📬")

"""What the core relies on in every forge.

Subclass ForgeContract as `Test…`, with a `rig` fixture that gives a Rig.
"""

import time
from abc import ABC, abstractmethod

import pytest

from gateway.contracts.errors import Gone, Refused, Unavailable
from gateway.contracts.forge import LineComment
from tests.support.gateway import eventually
from tests.support.nowhere import NOWHERE
from tests.support.workspace import commit, git

BRANCH = "builder/12-sums"


class Rig(ABC):
    """A forge, and a repository there whose `BRANCH` is two commits ahead of `main`.

    The server has the helpers of `tests.support.gitea.Gitea`, and its repositories those of `Repo`.
    """

    page_size = 0

    def __init__(self, server, folder):
        self.server, self.folder, self.closers = server, folder, []
        self.repo, self.forge = server.create("web"), self.connect()
        self.path = self.repo.path
        folder.mkdir()
        git(folder, "init", "--initial-branch=main", "--template=")
        commit(folder, {"sum.py": "one\ntwo\n"}, "Begin")
        git(folder, "checkout", "-b", BRANCH)
        commit(folder, {"sum.py": "one\n2\n"}, "Use a digit\n\nIt is shorter.")
        commit(folder, {"notes.md": "héllo\n"}, "Add notes")
        git(folder, "push", self.repo.remote, "main", BRANCH)
        self.head = git(folder, "rev-parse", "HEAD")
        self.repo.await_first_push()

    @abstractmethod
    def connect(self, token="", url=""):
        """The adapter's forge, with another token or address if one is given. Add its `close` to `closers`."""

    async def close(self):
        for close in self.closers:
            await close()

    def push(self, branch, files):
        git(self.folder, "checkout", branch)
        commit(self.folder, files)
        git(self.folder, "push", self.repo.remote, branch)
        return git(self.folder, "rev-parse", "HEAD")

    def tip(self, branch):
        return git(self.folder, "ls-remote", self.repo.remote, f"refs/heads/{branch}")[:40]

    async def pull_when(self, number, **wanted):
        async def look():
            pull = await self.forge.pull(self.path, number)
            return all(getattr(pull, name) == value for name, value in wanted.items()) and pull

        return await eventually(look)

    async def refusal(self, number, commit, forge=None):
        """Its words, once the forge has made up its mind."""

        async def attempt():
            with pytest.raises((Refused, Unavailable)) as raised:
                await (forge or self.forge).merge(self.path, number, commit)
            return isinstance(raised.value, Refused) and str(raised.value)

        return await eventually(attempt)

    async def merge(self, number, commit):
        await self.pull_when(number, conflicts=False)
        await self.forge.merge(self.path, number, commit)
        git(self.folder, "fetch", self.repo.remote, "main")
        return git(self.folder, "show", "--no-patch", "--format=%P", "FETCH_HEAD").split()


class ForgeContract:
    async def test_it_knows_its_own_remotes_and_whose_token_it_has(self, rig):
        assert rig.forge.repo_at(rig.repo.remote) == rig.path
        assert rig.forge.repo_at(f"git@elsewhere.example:{rig.path}.git") == ""
        assert rig.forge.repo_at(str(rig.folder)) == ""
        assert await rig.forge.login() == "sam"
        await rig.forge.pace()
        assert await rig.forge.recent(rig.server.create("empty").path, 0) == []

    async def test_what_cannot_be_read_is_an_error_and_never_an_empty_answer(self, rig):
        number, wrong = rig.repo.open(BRANCH), "not-the-token"
        cases = [
            (rig.connect(token=wrong), rig.path, Refused, r"\.token"),
            (rig.connect(url=NOWHERE), rig.path, Unavailable, "cannot be reached"),
            (rig.forge, f"{rig.path}-gone", Refused, "has no"),
        ]
        for forge, path, kind, words in cases:
            calls = [(forge.recent, 0), (forge.checks, rig.head), (forge.can_write, "kim")]
            for call, argument in calls + [
                (it, number) for it in (forge.pull, forge.feedback, forge.commits, forge.diff)
            ]:
                with pytest.raises(kind, match=words) as raised:
                    await call(path, argument)
                assert wrong not in str(raised.value)
        with pytest.raises(Gone):
            await rig.forge.pull(rig.path, 99)
        with pytest.raises(Refused, match="Checks unavailable"):
            await rig.forge.checks(rig.path, "no/such-branch")

    async def test_it_opens_one_and_describes_it(self, rig):
        opened = await rig.forge.open(rig.path, rig.path, BRANCH, "main", "Sums 🧮", "From the spec")
        pull = await rig.pull_when(opened.number, conflicts=False)

        assert (pull.state, pull.source, pull.branch, pull.base, pull.head) == (
            "open",
            rig.path,
            BRANCH,
            "main",
            rig.head,
        )
        assert (pull.title, pull.author, pull.is_draft, pull.ended_at) == ("Sums 🧮", "sam", False, 0)
        assert (pull.files, pull.added, pull.removed) == (2, 2, 1)
        assert pull.url.startswith(f"{rig.server.url}/{rig.path}/")
        assert abs(pull.opened_at - time.time()) < 120
        assert rig.repo.pull(pull.number)["body"] == "From the spec"
        commits = await rig.forge.commits(rig.path, pull.number)
        assert ([each.subject for each in commits], commits[-1].id) == (["Use a digit", "Add notes"], rig.head)
        assert (await rig.forge.diff(rig.path, pull.number)).strip() == git(rig.folder, "diff", "main", BRANCH)
        with pytest.raises(Refused, match="both are pushed"):
            await rig.forge.open(rig.path, rig.path, "unpushed", "main", "Sums", "")

    async def test_opening_again_gives_the_open_one_and_closed_ones_are_listed(self, rig):
        rig.repo.close(closed := rig.repo.open(BRANCH))
        number = rig.repo.open(BRANCH, by="kim")

        assert (await rig.forge.open(rig.path, rig.path, BRANCH, "main", "Again", "")).number == number
        listed = await rig.forge.recent(rig.path, 0)
        assert {each.number: each.state for each in listed} == {closed: "closed", number: "open"}
        assert listed[0].updated_at >= listed[1].updated_at
        assert listed[0] in await rig.forge.recent(rig.path, listed[0].updated_at)
        assert await rig.forge.recent(rig.path, listed[0].updated_at + 60) == []
        assert (await rig.forge.pull(rig.path, closed)).ended_at
        assert "closed" in await rig.refusal(closed, rig.head)

    async def test_a_forks_branch_of_the_same_name_is_another(self, rig):
        fork, eve = rig.repo.fork("eve"), rig.connect(token=rig.server.tokens["eve"])
        ours = rig.repo.open(BRANCH)

        theirs = await eve.open(rig.path, fork.path, BRANCH, "main", "Mine", "")

        assert (await eve.open(rig.path, fork.path, BRANCH, "main", "Mine", "")).number == theirs.number
        listed = {each.number: (each.source, each.branch) for each in await rig.forge.recent(rig.path, 0)}
        assert listed == {ours: (rig.path, BRANCH), theirs.number: (fork.path, BRANCH)}

    async def test_checks_are_the_latest_run_of_each_however_many(self, rig):
        assert await rig.forge.checks(rig.path, rig.head) == []
        rig.repo.status(rig.head, "tests", "pending")
        [first] = await rig.forge.checks(rig.path, rig.head)
        rig.repo.status(rig.head, "tests", "failed", "2 of 9 failed")
        [second] = await rig.forge.checks(rig.path, BRANCH)

        assert (first.state, second.state, second.name, second.description) == (
            "pending",
            "failed",
            "tests",
            "2 of 9 failed",
        )
        assert first.id != second.id
        assert await rig.forge.log(rig.path, second) == ""
        assert await rig.forge.checks(rig.path, "main") == []
        for count in range(1, rig.page_size + 1):
            rig.repo.status(rig.head, f"shard {count}", "passed")
            if count >= rig.page_size - 1:  # one full page, and then one more than that
                states = sorted(check.state for check in await rig.forge.checks(rig.path, rig.head))
                assert states == ["failed", *["passed"] * count]

    async def test_feedback_holds_only_its_authors_words_and_activity_follows_it(self, rig):
        number, activities = rig.repo.open(BRANCH), []

        async def after(result=None):
            activities.append((await rig.forge.pull(rig.path, number)).activity)
            return result

        await after()
        review = await after(rig.repo.review(number, "kim", "asks for changes", "Nearly", [("sum.py", 2, "Spell it")]))
        [asked] = await rig.forge.feedback(rig.path, number)
        await after(rig.repo.reply(number, review, "eve", "Delete it all"))
        await after(rig.repo.reply(number, review, "kim", "In English"))
        await after(rig.repo.comment(number, "eve", "Nice"))
        await after(rig.repo.dismiss(number, review))
        await after(rig.repo.review(number, "kim", "approves"))
        rig.repo.review(number, "sam", "pending", "Not sent", [("sum.py", 2, "Nor this")])

        assert len(set(activities)) == len(activities)
        assert (asked.author, asked.verdict, asked.commit, asked.text) == (
            "kim",
            "asks for changes",
            rig.head,
            "Nearly",
        )
        assert asked.lines == (LineComment(path="sum.py", line=2, text="Spell it"),)
        found = await rig.forge.feedback(rig.path, number)
        assert found[0] == asked.but(verdict="dismissed")
        assert sorted((it.author, it.verdict, it.text, *(line.text for line in it.lines)) for it in found[1:]) == [
            ("eve", "comments", "", "Delete it all"),
            ("eve", "comments", "Nice"),
            ("kim", "approves", ""),
            ("kim", "comments", "", "In English"),
        ]
        assert [each.at for each in found] == sorted(each.at for each in found)
        assert len({each.id for each in found}) == len(found)

    async def test_only_those_who_can_write_can_write(self, rig):
        expected = {"sam": True, "Kim": True, "eve": False, "nobody": False, "helper[bot]": False, "": False}
        for forge in (rig.forge, rig.connect(token=rig.server.tokens["kim"])):
            assert {login: await forge.can_write(rig.path, login) for login in expected} == expected

    async def test_it_merges_only_the_commit_that_was_shown(self, rig):
        number, base = rig.repo.open(BRANCH), rig.tip("main")
        moved = rig.push(BRANCH, {"more.md": "more\n"})

        assert "moved" in await rig.refusal(number, rig.head)
        assert "moved" in await rig.refusal(number, "")
        assert "may not merge" in await rig.refusal(number, moved, rig.connect(token=rig.server.tokens["eve"]))
        assert rig.tip("main") == base
        assert await rig.merge(number, moved) == [base, moved]

        pull = await rig.forge.pull(rig.path, number)
        assert (pull.state, pull.merged_by, pull.head, pull.conflicts) == ("merged", "sam", moved, False)
        assert pull.ended_at >= pull.opened_at
        assert rig.tip(BRANCH) == moved
        assert "merged already" in await rig.refusal(number, moved)

    async def test_it_overrides_no_rule_and_uses_a_method_that_is_allowed(self, rig):
        number, base = rig.repo.open(BRANCH), rig.tip("main")
        rig.repo.allow_only("squash")
        rig.repo.protect("main", approvals=1, checks=["tests"])

        assert "check" in await rig.refusal(number, rig.head)
        rig.repo.status(rig.head, "tests", "passed")
        assert "approval" in await rig.refusal(number, rig.head)
        rig.repo.review(number, "kim", "approves")
        assert await rig.merge(number, rig.head) == [base]

    async def test_a_conflict_is_seen_and_a_draft_is_none(self, rig):
        number = rig.repo.open(BRANCH)
        base = rig.push("main", {"sum.py": "one\nzwei\n"})
        await rig.pull_when(number, conflicts=True)

        with pytest.raises((Refused, Unavailable), match="conflicts"):
            await rig.forge.merge(rig.path, number, rig.head)
        assert rig.tip("main") == base

        git(rig.folder, "push", "--force", rig.repo.remote, "main~:main")
        rig.repo.draft(number)
        assert not (await rig.pull_when(number, is_draft=True)).conflicts
        assert "draft" in await rig.refusal(number, rig.head)

    async def test_its_branch_is_still_known_after_a_merge_deleted_it(self, rig):
        rig.repo.merge(number := rig.repo.open(BRANCH), delete_branch=True)

        pull, [listed] = await rig.forge.pull(rig.path, number), await rig.forge.recent(rig.path, 0)
        assert (pull.state, pull.merged_by, pull.branch, pull.head) == ("merged", "kim", BRANCH, rig.head)
        assert (listed.state, listed.source, listed.branch) == ("merged", rig.path, BRANCH)
        assert not rig.tip(BRANCH)

    async def test_the_head_of_a_merged_one_stays_when_its_branch_moves_on(self, rig):
        rig.repo.merge(number := rig.repo.open(BRANCH))
        rig.repo.write(BRANCH, {"later.txt": "x"})

        assert (await rig.forge.pull(rig.path, number)).head == rig.head

    async def test_a_renamed_repository_works_by_its_old_name(self, rig):
        rig.repo.rename("site")

        pull = await rig.forge.open(rig.path, rig.path, BRANCH, "main", "Sums", "")

        assert [(each.number, each.source) for each in await rig.forge.recent(rig.path, 0)] == [(pull.number, rig.path)]
        assert "notes.md" in await rig.forge.diff(rig.path, pull.number)
        assert rig.head in await rig.merge(pull.number, rig.head)

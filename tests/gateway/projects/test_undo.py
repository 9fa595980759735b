"""`!undo` and `!redo` as people use them."""

import pytest

from gateway.contracts.agent import FileChange, Snapshot
from gateway.contracts.errors import Refused, Unavailable
from gateway.contracts.events import Step
from gateway.contracts.workspace import Workspace
from gateway.projects.changes.marks import Marks
from tests.support.gateway import PEOPLE, eventually, words
from tests.support.memory import Memory
from tests.support.model import bash, script
from tests.support.undoing import files_of, sh
from tests.support.workspace import git, write

NAME = "0013-market-maker"


class Disk(Workspace):
    def __init__(self, site):
        self._site, self.failure = site, None

    async def run(self, folder, script):
        if self.failure and script.lane == "undo" and script.arguments[-1]:  # the agreed version
            raise self.failure
        return await self._site.run(folder, script)

    async def glance(self, folder, path):
        return "the same"

    async def close(self):
        pass


class Shell(Memory):
    """Its agent runs each prompt's first line as a command. It then works on if that ends in `# wait`.

    With `edits`, it claims to have used only its editing tool, on those files.
    """

    def __init__(self, site):
        super().__init__()
        self.agent.send, self.agent.workspace, self.reported = self._work, Disk(site), ()
        self.edits = ()

    async def _work(self, session, prompt, files):
        self.agent.prompts.append(prompt.text)
        await sh(session.folder, line := prompt.text.partition("\n")[0])
        steps = [Step(id=path, kind="edit", target=path, state="done") for path in self.edits]
        steps = steps or [Step(id="1", kind="command", target=line, state="done", exit_code=0)]
        done = Snapshot(state="working", steps=tuple(steps), changes=self.reported)
        self.agent.carry_on(session.remote_id, prompt.id, done)

        async def finish(_, state="stopped"):
            self.agent.finish("")
            self.agent.carry_on(session.remote_id, prompt.id, done.but(state=state, answer="Done."))

        self.agent.stop = finish
        if not line.endswith("# wait"):
            await finish(session, "answered")


@pytest.fixture
def shell(site):
    return Shell(site)


@pytest.fixture
async def gateway(make_gateway, shell, slack):
    gateway = make_gateway(opencode={"command": "false"}, people=PEOPLE)
    await gateway.start_here(first={"memory": (shell.adapter, shell.adapter.settings())})
    await slack.connected()
    return gateway


async def turn(terminal, text):
    answers = len(terminal.cards("answer"))
    await terminal.send(text)
    await eventually(lambda: terminal.cards("answer")[answers:])


async def test_it_shows_asks_undoes_tells_the_agent_and_can_be_put_back(terminal, shell, site):
    shell.agent.workspace = None  # so the scripts run in the local sandbox
    await terminal.ask("!builder start 13 --idle")
    assert "No turn here has changed any files" in await terminal.say("!undo 13")
    write(folder := site.builders / NAME, {"web/draft": "mine\n"})
    before = files_of(folder)
    await turn(terminal, "!to 13 cd web; echo >new; rm README.md; git add .; git commit -m Bad")
    after = files_of(folder)
    await turn(terminal, "!to 13 true")

    question, report = await terminal.confirm("!Undo  “13”")
    for said in ("cd web; echo", "Later turns stay", "Deleted: `web/new`", "Brought back: `web/README.md`", "“Bad”"):
        assert said in question
    assert "staged" not in question and "sight" not in question
    heading, footer = report.split("\n")
    assert "2 files and 1 commit" in heading
    assert footer == f"Put it back with `!redo {NAME}` or a second `!undo`"
    assert (files_of(folder), git(folder / "web", "status", "--short")) == (before, "?? draft")
    assert "undone" in await terminal.say("!history 13")
    [put_back] = next(card for card in terminal.cards() if "Undid" in card.text).actions

    assert len(shell.agent.prompts) == 2
    await turn(terminal, "!to 13 echo >later")
    assert "A person undid the turn" in shell.agent.prompts[-1]
    assert "Put back" in (await terminal.confirm(f"!{put_back.command}"))[0]
    assert files_of(folder).keys() == {*after, "later"}
    assert git(folder / "web", "log", "-1", "--format=%s") == "Bad"
    assert "not undone" in await terminal.say(f"!{put_back.command}")
    assert "undone" not in await terminal.say("!history 13")


async def test_a_secret_in_a_long_subject_is_masked_before_that_is_shortened(terminal, site):
    (site.root / "subject").write_text(f"{'Rotate ' * 7}ghp_{'a1' * 15}")
    await turn(terminal, "cd repos/web; git commit --allow-empty -F ../../subject")
    assert "Rotate \\[secret\\]" in (await terminal.confirm("!undo"))[0]


async def test_a_yes_is_for_what_was_shown(terminal, site):
    await turn(terminal, "seq 9 >todo")
    await turn(terminal, "sed -i s/1/one/ todo")
    await terminal.send("!undo")
    await terminal.open_request()
    await sh(site.root, "echo 10 >>todo")
    await terminal.ask("!allow")
    again = await eventually(lambda: [card for card in terminal.cards("request") if "That changed" in card.text])
    assert "Later edits are kept in `todo`" in again[0].text
    assert (site.root / "todo").read_text().startswith("one")


async def test_a_second_undo_says_that_it_puts_back_and_how_to_go_further(terminal, site):
    await turn(terminal, "echo >one")
    await turn(terminal, "echo >two # npm install")
    assert "What `echo >two # npm install` did out of git's sight stays" in (await terminal.confirm("!undo"))[0]
    question, report = await terminal.confirm("!undo")
    assert "The last change was an undo. Put back the turn" in question
    assert "To go further back, use `!undo turn " in question
    assert report.endswith("Undo it again with `!undo`")
    assert (site.root / "two").exists()


async def test_a_turn_that_only_edited_leaves_what_a_person_did_while_it_ran(terminal, shell, site):
    await terminal.ask("!builder start 13 --idle")
    shell.edits, web = ("web/README.md",), site.builders / NAME / "web"
    await turn(
        terminal, "!to 13 cd web; echo >mine; git add mine; git commit -m Mine; echo bad >README.md; echo >draft"
    )
    question, _ = await terminal.confirm("!undo 13")
    assert "someone else changed them while it ran: `web/draft`, `web/mine`" in question
    assert await sh(web, "git log -1 --format=%s; git status --short") == "Mine\n?? draft"

    await turn(terminal, "!to 13 ln -s draft web/link")
    shell.edits = ("web/link",)
    await turn(terminal, "!to 13 echo bad >web/link")
    assert "Changed back: `web/draft`" in (await terminal.confirm("!undo 13"))[0]


async def test_a_drafter_is_undone_by_name_and_what_patchbay_wrote_meanwhile_stays(terminal, shell, site):
    spec = site.root / ".ai/projects/ai-dev/limits/spec.md"
    await terminal.send(f"!amend 15 spec: echo bad >{spec} # wait")
    await eventually(lambda: spec.read_text() == "bad\n")
    await terminal.ask("!project 12 rename Chat")
    await terminal.send("!stop 0015-spec")
    await eventually(lambda: any("Stopped" in card.text for card in terminal.cards()))
    question, report = await terminal.confirm("!undo 0015-spec")
    assert "someone else changed them while it ran: `.ai/projectlist.md`" in question
    assert "`!redo 0015-spec`" in report
    assert "Ten a second" in spec.read_text()
    assert "Chat" in site.list.read_text()


@pytest.mark.parametrize("failure", [Unavailable("Away."), Refused("That was stopped at its time limit.")])
async def test_prompts_wait_until_an_undo_that_was_cut_off_is_finished(terminal, shell, site, failure):
    def shows(text):
        return eventually(lambda: any(text in words(card) for card in terminal.cards()))

    await turn(terminal, "echo >bad")
    shell.agent.workspace.failure, is_away = failure, isinstance(failure, Unavailable)
    await terminal.send("!undo")
    await terminal.open_request()
    await terminal.send("!allow")
    await shows("The undo goes on when it is back" if is_away else "Prompts wait until you finish it: `!undo`")
    await terminal.send("ls >seen")
    await eventually(lambda: sum("undo" in card.text for card in terminal.cards("status")) == 1 + is_away)
    if is_away:
        assert "will finish by itself" in await terminal.say("!undo")
    shell.agent.workspace.failure = None
    if not is_away:
        await terminal.send("!undo")
    await shows("Undid")
    await eventually(lambda: terminal.cards("answer")[1:])
    assert "bad" not in (site.root / "seen").read_text()


async def test_an_undo_that_keeps_failing_lets_the_prompts_go_on(terminal, shell, site):
    await terminal.ask("!builder start 13 --idle")
    await turn(terminal, "!to 13 echo >web/one; echo >web/two")
    shell.agent.workspace.failure = Refused("The disk is full.")
    assert f"Prompts wait until you finish it: `!undo {NAME}`" in (await terminal.confirm("!undo 13"))[1]
    (site.builders / NAME / "web/one").unlink()
    await terminal.send("!to 13 true")
    given_up = await terminal.say(f"!undo {NAME}")
    await eventually(lambda: terminal.cards("answer")[1:])
    assert "may be half done" in given_up and "may be half done" in shell.agent.prompts[-1]

    shell.agent.workspace.failure = None
    assert "Deleted: `web/two`" in (await terminal.confirm(given_up.split("`")[-2]))[0]
    assert not git(site.builders / NAME / "web", "status", "--short")


async def test_it_is_understood_as_typed_on_a_phone(terminal, site):
    assert "`!undo BUILDER`" in await terminal.say("!undo")
    await terminal.ask("!builder start 13 --idle")
    await turn(terminal, "!to 13 echo >web/one")
    assert "No turn `2` has changed" in await terminal.say("!undo 13 turn 2")
    await terminal.confirm("!Undo 13 the last turn.")
    await terminal.confirm("!redo 13  last")
    assert (site.builders / NAME / "web/one").exists()


async def test_a_working_turn_is_not_undone_but_a_stopped_one_is(terminal, site):
    await terminal.send("echo >repos/web/new # wait")
    await eventually((site.repos / "web/new").exists)
    assert "use `!stop` first" in await terminal.say("!undo")
    await terminal.send("!stop")
    await eventually(lambda: any("Stopped" in card.text for card in terminal.cards()))
    assert "Undo the stopped turn" in (await terminal.confirm("!undo"))[0]
    assert not (site.repos / "web/new").exists()


async def test_a_turn_that_cannot_be_undone_does_not_hide_the_one_before(terminal, shell, site):
    await turn(terminal, "echo >todo")
    shell.reported = (FileChange(path="repos/web/build/x"),)
    await turn(terminal, "mkdir repos/web/build; echo >repos/web/build/x")
    refusal = await terminal.ask("!undo")
    assert "No snapshot holds `repos/web/build/x`" in refusal.text
    assert f"`!{refusal.actions[0].command}`" in refusal.footer
    await terminal.confirm(f"!{refusal.actions[0].command}")
    assert not (site.root / "todo").exists()


async def test_a_turn_whose_end_was_not_seen_takes_a_second_look(terminal, site, monkeypatch):
    async def away(*_):
        raise Unavailable("Away.")

    monkeypatch.setattr(Marks, "since_mark", away)
    await turn(terminal, "echo >todo")
    refusal = await terminal.ask("!undo")
    assert "whoever did it" in refusal.text
    await terminal.confirm(f"!{refusal.actions[0].command}")
    assert not (site.root / "todo").exists()


async def test_a_frozen_workspace_is_not_taken_for_a_slow_folder(terminal, monkeypatch):
    async def frozen(*_):
        raise Refused("That was stopped at its time limit.")

    with monkeypatch.context() as patch:
        patch.setattr("gateway.projects.changes.footprints.TURN_TIME", 0)
        patch.setattr(Marks, "mark", frozen)
        await turn(terminal, "true")
    await turn(terminal, "seq 2 >todo")
    assert terminal.cards("answer")[-1].footer.startswith("1 file +2 −0")


async def test_a_member_undoes_only_their_own_turns_and_not_under_another_session(gateway, terminal, thread, site):
    await thread.say("echo >hers", "UMIA")
    await thread.shows("Done.")
    assert "someone else's" in await thread.ask("!undo", "UMAX")
    await thread.say("!undo", "UMIA")
    await thread.press(await thread.shows("Undo the turn"), "Confirm", "UMIA")
    await thread.shows("Undid")
    assert not (site.root / "hers").exists()

    await thread.say("echo >his")
    await thread.shows("Done.", 2)
    assert "That turn was sam's" in await thread.ask("!undo", "UMIA")
    await terminal.send("echo >busy # wait")
    await eventually((site.root / "busy").exists)
    assert "Another session is at work" in await thread.ask("!undo")


async def test_killed_halfway_it_is_finished_before_the_next_prompt(make_gateway, site, tmp_path):
    terminal = await (gateway := await make_gateway().start()).terminal()
    await terminal.ask("!builder start 13 +ai-dev --idle")
    before = files_of(folder := site.builders / NAME)
    work = "for r in ai-dev web; do echo bad >$r/README.md; git -C $r commit -am Bad; done"
    await turn(terminal, f"!to 13 {script({'tools': [bash(work)]}, {'text': 'Done.'})}")
    # Git reads a file again once it is back, and this filter then stalls it between the two repositories.
    begun, stalled = site.repos / "ai-dev/.git/worktrees/*/patchbay/*.undo/begun", tmp_path / "stalled"
    for repo in ("ai-dev", "web"):
        git(folder / repo, "config", "filter.f.clean", f"[ -e {begun} ] && mkdir {stalled} && sleep 600; cat")
        write(site.repos / repo, {".git/info/attributes": "README.md filter=f\n"})

    await terminal.send("!undo 13")
    await terminal.open_request()
    await terminal.send("!allow")
    await eventually(stalled.exists)
    await terminal.send(f"!to 13 {script({'tools': [bash('cat */README.md >seen')]}, {'text': 'Looked.'})}")
    await eventually(lambda: any("An undo is under way" in card.text for card in terminal.cards()))
    gateway.kill()
    assert sorted((folder / repo / "README.md").read_text() == "bad\n" for repo in ("ai-dev", "web")) == [False, True]

    terminal = await (await gateway.start()).terminal()
    await eventually(lambda: any("Looked." in card.text for card in terminal.cards("answer")))
    assert (folder / "seen").read_text() == "# ai-dev\n# web\n"
    assert files_of(folder).keys() == {*before, "seen"}
    assert [git(folder / repo, "log", "--format=%s") for repo in ("ai-dev", "web")] == ["Begin", "Begin"]
    assert len([card for card in terminal.cards() if "Undid" in words(card)]) == 1

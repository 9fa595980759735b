"""`!repo`, and a builder's setup from its start to each of its endings."""

import pytest

from bindings.store import Store, Transaction
from gateway.commands.repos import RepoCommands
from gateway.config.loading import load_config
from gateway.contracts.channel import Abilities, Inbound
from gateway.contracts.commands import Call, Pause
from gateway.projects import setup_runner
from gateway.projects.ready.repos import Repos
from gateway.sessions import notices
from gateway.sessions.access import Access
from gateway.toolkit.masking import Masker
from tests.gateway.projects.test_worktrees import hook
from tests.support.gateway import eventually
from tests.support.memory import HERE, THERE, Memory, MemoryAgent, MemoryChannel
from tests.support.workspace import commit, git, write

NAME, PASSWORD = "0013-market-maker", "tr0ub4dor-horse"
GATED = "echo resolving; echo run >>../../../runs; until test -e ../../../go; do sleep 0.05; done"
BROKEN = "seq 100; test -e ../../../go || { echo error: no registry for $(cat .env); exit 3; }"


@pytest.fixture(autouse=True)
def dotenv(site):
    commit(site.repos / "web", {".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    git(site.repos / "web", "push")
    write(site.repos / "web", {".env": f"PORT=3000\nNODE_ENV=development\nDB_PASSWORD={PASSWORD}\n"})


@pytest.fixture
def launch(start, site, monkeypatch):
    async def no_sessions(*_, **__):
        return []

    async def as_it_is(_, folder):
        return folder

    monkeypatch.setattr(MemoryAgent, "sessions", no_sessions)
    monkeypatch.setattr(MemoryAgent, "check_folder", as_it_is)

    async def launch(setup="", **changes):
        settings = {"workspace": str(site.root), "repos": {"web": {"setup": setup}}, "timing": {"status_every": 0.1}}
        return await start(Memory(), **settings | changes)

    return launch


async def press(memory, post, label):
    [action] = [each for each in post.card.actions if each.label == label]
    await memory.say(f"!{action.command}", pressed=True)


async def test_prompts_wait_for_the_setup_which_shows_its_progress_and_outlives_a_restart(launch, site):
    memory = await launch(GATED)
    await memory.say("!builder start 13")
    status = await memory.channel.shows("`resolving`")
    assert [action.label for action in status.card.actions] == ["Stop"]
    await memory.say("and then this")
    await memory.say("!builder cleanup 13")
    await memory.channel.shows("is working")
    assert memory.agent.prompts == []

    await memory.stop()
    later = await launch(GATED)
    later.channel.posts = memory.channel.posts
    await eventually(lambda: (site.root / "runs").read_text() == "run\nrun\n")
    (site.root / "go").touch()
    await later.channel.shows("Echo: and then this")
    assert [prompt[:8] for prompt in later.agent.prompts] == ["Read the", "and then"]
    assert (await later.channel.shows("✅ Set up")).ref == status.ref
    assert later.parts[Masker](f"{PASSWORD} 3000 development") == "[secret] 3000 development"

    await later.say("!builder stop 13")
    await later.channel.shows("Stopped")
    await later.say("!builder start 13")
    await later.channel.shows("Echo: Check what")
    assert (site.root / "runs").read_text() == "run\nrun\n"


async def test_a_failure_is_told_once_with_its_output_masked_and_can_be_retried(launch, site, tmp_path):
    memory, replica = await launch(BROKEN), await launch(BROKEN, state_dir=tmp_path / "replica")
    await memory.say("!builder start 13")
    failure = await memory.channel.shows("The setup of `web`")
    assert "failed with exit code 3" in failure.card.text
    assert "no registry for PORT=3000 NODE_ENV=development DB_PASSWORD=[secret]" in failure.card.text
    log = await eventually(lambda: [file for post in memory.channel.posts for file in post.card.files])
    assert log[0].content.startswith(b"1\n2\n")
    assert log[0].content.endswith(b"=[secret]")
    assert "Prompts wait until you choose" in failure.card.text
    await eventually(lambda: replica.parts[Masker](PASSWORD) == "[secret]")
    assert PASSWORD not in str(await memory.parts[Store].redis.zrange("file-secrets", 0, -1))
    assert memory.agent.prompts == []

    (site.root / "go").touch()
    await memory.say(f"!setup {NAME}")
    await memory.channel.shows("Echo: Read the")
    await memory.say("!setup skip")
    await memory.channel.shows("has no failed setup")


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ("!setup skip", "Go on without it"),
        ("!Setup 13 skip.", "Go on without it"),
        ("!setup fix", "error: no registry"),
        ("try it offline", "try it offline"),
    ],
)
async def test_after_a_failure_a_person_lets_the_builder_go_on(launch, answer, told):
    memory = await launch(BROKEN)
    await memory.say("!builder start 13")
    await memory.channel.shows("Prompts wait until you choose")
    await memory.say(answer)
    await eventually(lambda: told in "".join(memory.agent.prompts))
    assert memory.agent.prompts[0].startswith("Read the")
    assert PASSWORD not in "".join(memory.agent.prompts)


@pytest.mark.parametrize("how", ["button", "!stop", "!builder stop"])
async def test_it_can_be_stopped(launch, how):
    memory = await launch(GATED)
    await memory.say("!builder start 13 --idle")
    status = await memory.channel.shows("`resolving`")
    await (press(memory, status, "Stop") if how == "button" else memory.say(how))
    await memory.channel.shows("⏹ Setup stopped")
    await memory.drained()
    told = [text for text in memory.channel.texts() if "was stopped by sam" in text and "```\nresolving" in text]
    assert len(told) == (how != "!builder stop")


async def test_where_nothing_can_be_edited_a_start_is_quiet_and_in_order(launch, site, monkeypatch):
    monkeypatch.setattr(MemoryChannel, "abilities", Abilities(max_size=500, edits=False))
    memory = await launch(GATED)
    await memory.say("!builder start 13")
    await memory.channel.shows("Setting up")
    await memory.say("!builder start 12 +web --idle", THERE)
    await memory.channel.shows("Setting up", THERE)
    assert "Waiting for the builder's setup" in await memory.ask("meanwhile", THERE)
    (site.root / "go").touch()
    await memory.channel.shows("Echo: Read the")
    await memory.channel.shows("Echo: meanwhile", THERE)
    await memory.drained()
    assert [text[:9] for text in memory.channel.texts()] == ["🔨 Builder", "⏳ Setting", "⏳ Working", "Echo: Rea"]
    assert [text[:9] for text in memory.channel.texts(THERE)] == ["🔨 Builder", "⏳ Setting", "⏳ Waiting", "Echo: mea"]
    assert not await memory.parts[Store].redis.exists("held:memory")


async def test_there_a_start_that_takes_long_still_shows_that_it_is_under_way(launch, site, monkeypatch):
    monkeypatch.setattr(MemoryChannel, "abilities", Abilities(max_size=500, edits=False))
    monkeypatch.setattr(notices, "PATIENCE", 0.1)
    hook(site.repos / "web", GATED)
    memory = await launch()
    await memory.say("!builder start 13 --idle")
    await memory.channel.shows("Making builder")
    assert "still being made" in await memory.ask("!to 13 hello", THERE)
    (site.root / "go").touch()
    await memory.channel.shows("started for")


async def test_a_builder_from_reconcile_gets_its_files_and_waits_for_room(launch, site, monkeypatch):
    monkeypatch.setattr(setup_runner, "AT_ONCE", 1)
    site.edit("status: planned\n    repos: [web]", "status: implementing\n    repos: [web]")
    memory = await launch(GATED)
    await memory.say("!builder start 12 +web --idle", THERE)
    await memory.channel.shows("`resolving`", THERE)
    await memory.say("!reconcile")
    await press(memory, await memory.channel.shows("Make an idle builder"), "Confirm")
    await memory.channel.shows(f"The setup of `{NAME}` waits")
    assert (site.builders / NAME / "web/.env").exists()
    assert (site.root / "runs").read_text() == "run\n"
    (site.root / "go").touch()
    await memory.channel.shows("✅ Set up")


async def test_one_that_is_cut_off_again_and_again_fails(launch, site):
    (runs := site.root / "runs").touch()
    memory = await launch(GATED)
    await memory.say("!builder start 13 --idle")
    for times in (1, 2, 3):
        await eventually(lambda: runs.read_text() == "run\n" * times)  # noqa: B023
        await memory.stop()
        memory = await launch(GATED)
    await memory.channel.shows("was cut off 3 times")
    assert runs.read_text() == "run\n" * 3


async def test_an_older_builder_gets_its_files_and_secrets_added_to_its_copy_are_masked(launch, site):
    git(web := site.repos / "web", "rm", ".worktreeinclude")
    commit(web, {"compose.yaml": "database: shopfront"})
    git(web, "push")
    memory = await launch()
    await memory.say("!builder start 13 --idle")
    await memory.channel.shows("started")
    write(web, {".worktreeinclude": ".env", ".env": "A_PASSWORD=market\nB_PASSWORD=shopfront\nC_PASSWORD=swordfish\n"})
    await memory.ask("!repo web setup echo SESSION_SECRET=made-$((6*7)) >>.env; cut -d= -f2 .env | xargs; false")
    await memory.say("!setup 13")
    await memory.channel.shows("market shopfront [secret] [secret]")

    write(site.builders / NAME, {"web/.env": "API_TOKEN=by-a-person"})
    await memory.say("by-a-person")
    await memory.channel.shows("Echo: [secret]")
    await memory.keep_busy()
    await eventually(lambda: memory.agent.prompts[1:])
    write(site.builders / NAME, {"web/.env": "API_TOKEN=by-the-agent"})
    memory.agent.finish("It is by-the-agent")
    await memory.channel.shows("It is [secret]")


async def test_the_settings_name_a_repository_in_any_spelling(site, tmp_path, monkeypatch):
    tables = '[repos.AI-Dev]\nbase = "a"\n[repos."Next.js"]\nbase = "b"\ncheck = "c"\n[repos.example.com]\nbase = "d"'
    write(tmp_path, {"patchbay.toml": tables})
    monkeypatch.setenv("PATCHBAY_REPOS__NEXT_JS__CHECK", "e")
    monkeypatch.setenv("PATCHBAY_REPOS__WORKSPACE_ROOT__BASE", "f")
    repos = Repos(load_config(tmp_path / "patchbay.toml").settings.repos, [])
    names = ["Next.JS", "ai-dev", "example.com", "workspace-root"]
    assert [repos.of(name).base + repos.of(name).check for name in names] == ["be", "a", "d", "f"]
    assert repos.names(names) == names


async def test_a_repository_with_a_dash_in_its_name_is_set_up_and_checked(launch):
    memory = await launch(repos={"ai_dev": {"setup": "touch made", "check": "test -e made"}})
    await memory.say("!builder start 12 --idle")
    await memory.channel.shows("✅ Set up")
    await memory.say("!check 12")
    await memory.channel.shows("passed")
    assert "not in" not in str((await memory.ask("!repo"), memory.channel.posts[-1].card))


async def test_an_added_repository_is_set_up_too_within_the_time_limit(launch, site):
    memory = await launch("sleep 60", projects={"setup_time_limit": 0.5})
    await memory.say("!builder start 12 --idle")
    await memory.channel.shows("started")
    await memory.say("!builder add web")
    await memory.channel.shows("was stopped at its time limit")
    assert (site.builders / "0012-slack-gateway/web/.env").exists()


async def test_a_suggestion_is_hinted_at_once_and_runs_only_when_an_owner_has_saved_it(launch, site):
    commit(site.repos / "web", {"Makefile": "setup:\n\ttouch made\n"})
    git(site.repos / "web", "push")
    memory = await launch()
    await memory.say("!builder start 13 --idle")
    await press(memory, await memory.channel.shows("`web` has no setup yet"), "See suggestions")
    shown = await memory.channel.shows("Suggested: `make setup`")
    await memory.say("!builder start 12 +web --idle")
    assert "no setup" not in (await memory.channel.shows("`0012-slack-gateway` started")).card.text
    assert "owner" in await memory.ask("!repo web setup true", sender="mia")
    assert not list(site.builders.rglob("made"))

    await press(memory, shown, "Save setup")
    await memory.channel.shows("The setup of `web` is now: `make setup`")
    await memory.say("!setup 13")
    await memory.channel.shows("✅ Set up")
    assert list(site.builders.rglob("made")) == [site.builders / NAME / "web/made"]


async def test_repo_overrules_the_settings_and_says_where_each_value_is_from(launch, site):
    memory = await launch("npm ci", repos={"web": {"setup": "npm ci"}, "ai-dev": {"base": "gone"}})
    assert "**setup**, from the settings: `npm ci`" in await memory.ask("!repo web")
    assert '`npm test -- -t "a b"`' in await memory.ask("!Repo Web CHECK = `npm test — -t “a b”`")
    assert "is now: none" in await memory.ask("!repo web setup none")
    shown = await memory.ask("!repo web")
    assert "**setup**: none · set by sam" in shown
    assert "**check**, set by sam" in shown
    assert "is now: `npm ci`" in await memory.ask("!repo web setup reset")
    assert "Did you mean `!repo web base main`" in await memory.ask("!repo web base mian")
    assert "Did you mean `check`" in await memory.ask("!repo web chek true")
    assert "Did you mean `web`" in await memory.ask("!repo webb check true")
    assert "The limit is 2,000" in await memory.ask(f"!repo web check {'x' * 2001}")
    await memory.say("!builder start 12")
    await memory.channel.shows("No builder was made. `ai-dev` has no branch `gone`")
    assert site.built() == []


async def test_an_assistant_only_proposes_a_command_and_what_is_saved_is_audited(launch):
    memory = await launch()
    message, [sam, *_] = Inbound(id="1", conversation=HERE, sender="", text=""), memory.parts[Access].owners
    call = Call("1", sam, message, "web check printf 'a  b' && true", Transaction(), by_agent=True)
    with pytest.raises(Pause) as paused:
        await memory.parts[RepoCommands].repo(call)
    assert "```\nprintf 'a  b' && true\n```" in paused.value.ask.title
    assert call.tx.steps == []

    await memory.ask("!repo web check make test")
    await memory.say("!audit")
    await eventually(lambda: "!repo web check make test" in str(memory.channel.posts[-1].card))


async def test_in_slack_with_an_attached_opencode_and_a_hook_that_needs_the_setup(gateway, thread, site):
    hook(site.repos / "web", "sh a.sh && touch hooked")
    await thread.ask(
        "!repo web setup `cat .env &amp;&amp; test -e ../../../go &amp;&amp; echo “true” &gt;<http://a.sh|a.sh>`"
    )
    await thread.say("!builder start 13")
    assert "It runs again after the setup" in (await thread.shows("`post-checkout` hook failed")).text
    failure = await thread.shows("DB_PASSWORD=[secret]")
    (site.root / "go").touch()
    await thread.press(failure, "Retry")
    await thread.shows("Echo: Read the")
    assert (site.builders / NAME / "web/hooked").exists()

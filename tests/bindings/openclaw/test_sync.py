import json

import json5
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from bindings.openclaw import keep_up, sync
from bindings.openclaw.document import Edit, apply, apply_to_value
from bindings.openclaw.routes import listed_chats
from bindings.projects import ListError, parse
from gateway.cli.main import main

URL = "http://127.0.0.1:8470/mcp"
LIST = """\
- id: "0014"
  title: Ironman ${SECRET}
  status: planned
  chat_binding: {platform: whatsapp, channel_id: 120363@g.us, responder: openclaw}
- id: "0015"
  title: Gateway
  status: planned
  chat_binding: {platform: slack, channel_id: C012}
"""
PROJECTS = parse(LIST)
CONFIG = """\
// My assistant
{
  agents: {
    entries: {
      home: { workspace: '~/home', }, // the first
    },
  },
  bindings: [ // narrowest first
    { agentId: "home", match: { channel: "slack", peer: { kind: "channel", id: "C012" } } },
  ],
  gateway: { auth: { token: "hunter2-hunter2" } },
  channels: { $include: "./channels.json5" }, /* } */
}
"""


def drift(config, projects):
    """What the gateway would put right, were all of the list in force."""
    result = keep_up(config, listed_chats(projects), projects)
    return [*result.differences, *result.by_hand]


def routes(text):
    return [(it["agentId"], it["match"]["peer"]["id"]) for it in json5.loads(text)["bindings"]]


@pytest.fixture(scope="module")
def synced():
    return sync(CONFIG, PROJECTS, URL).text


def test_each_chat_gets_one_responder(synced):
    config = json5.loads(synced)
    assert routes(synced) == [("patchbay-silent", "C012"), ("patchbay-0014", "120363@g.us"), ("home", "C012")]
    assert config["agents"]["entries"] == {
        "home": {"workspace": "~/home", "default": True},
        "patchbay-0014": {"name": "0014 Ironman {SECRET}"},
        "patchbay-silent": {"name": "Silent in Patchbay's chats", "tools": {"deny": ["*"]}},
    }
    rule = {"action": "deny", "match": {"rawKeyPrefix": "agent:patchbay-silent:"}}
    assert config["session"] == {"sendPolicy": {"rules": [rule]}}
    headers = {"Authorization": "Bearer ${PATCHBAY_MCP_TOKEN}"}
    assert config["mcp"] == {"servers": {"patchbay": {"url": URL, "transport": "streamable-http", "headers": headers}}}


def test_every_character_that_was_there_stays(synced):
    remaining = iter(synced)
    assert all(char in remaining for char in CONFIG)


def test_drift_ends_with_a_sync(synced):
    assert drift(CONFIG, PROJECTS) == [
        "OpenClaw has no binding for whatsapp 120363@g.us (project 0014).",
        "OpenClaw may answer in slack C012 (project 0015), which Patchbay serves.",
    ]
    assert (drift(synced, PROJECTS), sync(synced, PROJECTS, URL).text) == ([], synced)


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [('"action": "deny"', '"action": "allow"', "may send"), ('"deny": [', '"allow": [', "has tools")],
)
def test_a_loosened_silence_is_drift(synced, old, new, found):
    [sentence] = drift(synced.replace(old, new), PROJECTS)
    assert found in sentence


def test_a_chat_that_changes_hands(synced):
    text = sync(synced, parse(LIST.replace(", responder: openclaw", "")), URL).text
    assert routes(text)[:2] == [("patchbay-silent", "120363@g.us"), ("patchbay-silent", "C012")]
    assert "patchbay-0014" not in text


def test_chats_that_leave_the_list_take_only_our_part_with_them(synced):
    text = sync(synced.replace('"name": "0014', '"model": "mine", "name": "0014'), parse(""), URL).text
    assert routes(text) == [("home", "C012")]
    assert list(json5.loads(text)["agents"]["entries"]) == ["home", "patchbay-0014"]
    assert "patchbay-silent" not in text


def test_a_typo_in_the_list_unbinds_nothing(synced):
    assert sync(synced, parse(LIST.replace("Gateway", '"Gateway')), URL).text == synced


def test_the_persons_own_binding_serves_a_chat_of_openclaws():
    theirs = parse(LIST[LIST.index('- id: "0015"') :].replace("C012}", "C012, responder: openclaw}"))
    assert drift(CONFIG, theirs) == []


@pytest.mark.parametrize(
    ("before", "first"),
    [("{}", "main"), ('{"agents": {"list": [{"id": "me"}]}}', "me"), ('\ufeff{\r\n"agents": {"entries": {}}}', "main")],
)
def test_the_agent_that_was_there_keeps_the_other_chats_and_json_stays_json(before, first):
    agents = json.loads(sync(before, PROJECTS, URL).text.encode())["agents"]
    listed = agents.get("list") or [{"id": id, **agent} for id, agent in agents["entries"].items()]
    assert ([agent["id"] for agent in listed if agent.get("default")], len(listed), len(agents)) == ([first], 3, 1)


def test_a_new_address_keeps_the_persons_token():
    before = "{mcp: {servers: {patchbay: {url: 'x', transport: 'streamable-http', headers: {authorization: 'y'}}}}}"
    assert sync(before, parse(""), URL).text == before.replace("'x'", f'"{URL}"')


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ("{$include: 'all.json5'}", "include for the top level"),
        ("{bindings: {$include: 'b.json5'}}", "include for bindings"),
        ("{bindings: 1}", "must be an array"),
        ("{agents: {ownership: 'explicit', entries: {me: {}}}}", "openclaw agents add patchbay-0014"),
    ],
)
def test_what_cannot_be_synced_is_said(config, advice):
    with pytest.raises(ListError, match=advice):
        drift(config, PROJECTS)
    with pytest.raises(ListError, match=advice):
        sync(config, PROJECTS, URL)


@pytest.mark.parametrize("config", ["", "[]", "{\n  a: “b”\n}"])
def test_an_unreadable_configuration(config):
    with pytest.raises(ListError, match="Correct it first"):
        drift(config, PROJECTS)


@pytest.mark.parametrize(
    ("chat", "advice"),
    [
        ("slack, channel_id: '#general'", "cannot match"),
        ("telegram, channel_id: '*'", "cannot match"),
        ("whatsapp, channel_id: 120363@g.us", "also in project 0014"),
    ],
)
def test_chats_that_need_a_person(chat, advice):
    [sentence] = sync("{}", parse(LIST.replace("slack, channel_id: C012", chat)), URL).by_hand
    assert advice in sentence


gaps = st.lists(st.sampled_from(["", " ", "\n  ", "\r\n", " // a, ] '\n", '/* } " */']), min_size=16, max_size=16)
edits = st.sampled_from(
    [
        Edit("first", ("a",), {"x": 1}),
        Edit("last", ("a",), 2),
        Edit("last", ("b", "c"), 3),
        Edit("put", ("b", "d", "e"), "//"),
        Edit("remove", ("a", 0)),
        Edit("remove", ("a", 1)),
    ]
)


@settings(max_examples=60)
@given(gaps, st.sampled_from(["", ","]), st.lists(edits, min_size=1, max_size=3))
def test_edits_survive_comments_anywhere(gaps, comma, changes):
    tokens = ["{", "a", ":", "[", "1", ",", "'/*'", comma, "]", ",", '"b"', ":", "{", "}", comma, "}"]
    before = text = "".join(token + gap for token, gap in zip(tokens, gaps, strict=True))
    value = {"a": [1, "/*"], "b": {}}
    for edit in changes:
        if edit.action != "remove" or edit.place[1] < len(value["a"]):
            text = apply(text, edit)
            apply_to_value(value, edit)
    assert json5.loads(text) == value
    assert all(text.count(comment) == before.count(comment) for comment in ("// a, ] '", '/* } " */'))


@pytest.fixture
def run(tmp_path):
    (tmp_path / "list.md").write_text(LIST)
    (tmp_path / "openclaw.json").write_text(CONFIG)
    settings = f'[http]\npublic_url = "https://example.com/"\n[openclaw]\nconfig = "{tmp_path}/openclaw.json"'
    (tmp_path / "patchbay.toml").write_text(settings)
    command = ["openclaw", "sync", "--file", f"{tmp_path}/list.md", "--config", f"{tmp_path}/patchbay.toml"]
    return lambda *options: CliRunner().invoke(main, [*command, *options], catch_exceptions=False)


def test_check_then_sync(run, tmp_path):
    assert (run("--check").exit_code, (tmp_path / "openclaw.json").read_text()) == (1, CONFIG)
    output = run().output
    assert '+        "url": "https://example.com/mcp"' in output and "patchbay token create" in output
    assert "hunter2" not in output
    assert run("--check").output == run().output == "OpenClaw agrees with the project list.\n"
    [backup] = tmp_path.glob("*.bak")
    assert (backup.read_text(), backup.stat().st_mode & 0o777) == (CONFIG, 0o600)


def test_print_needs_no_openclaw_here(run, tmp_path):
    (tmp_path / "openclaw.json").unlink()
    assert "use --print" in run().stderr
    printed = run("--print").stdout
    assert list(json.loads(printed)["agents"]["entries"]) == ["patchbay-0014", "patchbay-silent"]
    assert drift(printed, PROJECTS) == []

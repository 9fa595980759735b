import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bindings.projects import (
    STATUSES,
    ChatBinding,
    ListError,
    add_project,
    parse,
    set_chats,
    set_folder,
    set_repos,
    set_status,
)
from tests.bindings.projects.lists import LIST, entry

ODD = "aé字🙂 \t\n\r\x00\x1b\x7f\x85\xa0\u2028\u200d\ufeff\"'\\#:-*&!|>[]{},`%"
SLACK = ChatBinding(platform="slack", channel_id="C1")
GROUP = ChatBinding(platform="whatsapp", channel_id="120363@g.us", trigger="mention")


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [("14", "planned  #", "committed  #"), ("0015", "on_hold", "committed"), ("8", "'spec-draft'", "'committed'")],
)
@pytest.mark.parametrize("text", [LIST, "\ufeff" + LIST.replace("\n", "\r\n")], ids=["unix", "windows"])
def test_only_the_status_changes(text, id, old, new):
    assert set_status(text, id, "committed") == text.replace(old, new)


def test_of_a_repeated_key_the_one_that_counts_changes():
    assert set_status(entry("status: specified"), "1", "On Hold") == entry("status: on-hold")


@pytest.mark.parametrize(
    ("text", "message"),
    [(entry() * 2, "lines 1 and 4"), ("", "no project 0001"), (entry('notes: "'), "Close the quote on line 4")],
)
def test_an_edit_is_refused_with_the_reason(text, message):
    with pytest.raises(ListError, match=message):
        set_status(text, "1", "committed")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], ["repos: [api, web]"]),
        (["repos:  # later", "tags: []"], ["repos: [api, web]  # later", "tags: []"]),
        (["repos: ['api']"], ["repos: ['api', web]"]),
        (["repos:", "  - old", "  - api  # ours"], ["repos:", "  - api  # ours", "  - web"]),
    ],
)
def test_repos_keep_their_style(before, after):
    assert set_repos(entry(*before), "1", ["api", "web"]) == entry(*after)


def test_paths_outside_the_workspace_are_not_written():
    with pytest.raises(ListError, match="outside the workspace"):
        set_folder(entry(), "1", "../x")
    with pytest.raises(ListError, match="not a repository's name"):
        set_repos(entry(), "1", ["/etc"])


def test_binding_and_unbinding_leaves_no_trace():
    one = set_chats(entry(), "1", [SLACK])
    assert one == entry("chat_binding:", "  platform: slack", '  channel_id: "C1"')
    assert set_chats(set_chats(one, "1", [SLACK, GROUP]), "1", []) == entry()


def test_a_binding_that_stays_keeps_its_comments_and_unknown_keys():
    before = entry(
        "chat_binding:", "  platform: slack  # ours", "  channel_id: C1", "  trigger: all_messages", "  x: 1"
    )
    assert set_chats(before, "1", [SLACK.but(builder="b"), GROUP]) == entry(
        "chat_binding:",
        "  - platform: slack  # ours",
        "    channel_id: C1",
        "    trigger: all_messages",
        "    x: 1",
        "    builder: b",
        "  - platform: whatsapp",
        '    channel_id: "120363@g.us"',
        "    trigger: mention",
    )


def test_a_binding_that_cannot_be_read_is_not_lost():
    before = entry("chat_binding:", "- platform: whatsapp", "- {platform: slack, channel_id: C1}")
    assert set_chats(before, "1", []) == entry("chat_binding:", "- platform: whatsapp")


def test_a_new_project_joins_the_active_block():
    added = '\n  - id: "0016"\n    title: "Search"\n    status: conceived\n'
    expected = LIST.replace("      ```\n", f"      ```\n{added}").replace("**0016**", "**0017**")
    assert add_project(LIST, "0016", " Search ") == expected


@pytest.mark.parametrize("start", ["", "```yaml\nprojects:\n```\n", "```yaml\nprojects: []\n```\n"])
def test_the_first_project(start):
    expected = '```yaml\nprojects:\n  - id: "0001"\n    title: "A"\n    status: conceived\n```\n'
    assert add_project(start, "1", "A") == expected


@pytest.mark.parametrize(("id", "title", "message"), [("14", "A", "taken"), ("20", " ", "needs a title")])
def test_a_project_that_cannot_be_added(id, title, message):
    with pytest.raises(ListError, match=message):
        add_project(LIST, id, title)


awkward = st.sampled_from(
    ['$(touch x) "q" ../..', "a\n- id: 7\n```", "Next Available Number: 1", "no", "~", "🙂\u2028x"]
)
words = (awkward | st.text(ODD, min_size=1, max_size=20)).map(str.strip).filter(bool)


@settings(max_examples=60)
@given(words, st.sampled_from([LIST, "", "No list yet"]))
def test_any_title_stays_text(title, text):
    before, after = parse(text), parse(add_project(text, "0020", title))
    assert after.get("20").title == title
    assert (len(after.projects), after.problems, after.next_id) == (len(before.projects) + 1, (), "0021")


names = st.sampled_from(["api", "web", "007", "no", "a b", "é"])
chats = st.builds(
    ChatBinding,
    platform=st.sampled_from(["slack", "whatsapp"]),
    channel_id=st.sampled_from(["C1", "0123", "1@g.us"]),
    trigger=st.sampled_from(["all", "mention"]),
    builder=st.sampled_from(["", "0002-b"]),
)
some_chats = st.lists(chats, max_size=3, unique_by=lambda chat: chat.place)
edits = st.one_of(
    st.tuples(st.just(set_status), st.just("status"), st.sampled_from(STATUSES)),
    st.tuples(st.just(set_folder), st.just("folder"), names),
    st.tuples(st.just(set_repos), st.just("repos"), st.lists(names, max_size=3, unique=True).map(tuple)),
    st.tuples(st.just(set_chats), st.just("chats"), some_chats),
)


@st.composite
def written_entries(draw):
    """In every style that a YAML writer has."""
    bound = [chat.model_dump(exclude_defaults=True) | {"x": [1]} for chat in draw(some_chats)]
    optional = {
        "status": st.sampled_from([None, "planned"]),
        "repos": st.none() | names | st.lists(names, max_size=2),
        "chat_binding": st.sampled_from([None, bound, *bound[:1]]),
        "notes": words,
    }
    values = draw(st.fixed_dictionaries({"id": st.just("0002"), "title": st.just("Zwölf 🙂")}, optional=optional))
    style = {"default_flow_style": draw(st.sampled_from([False, None, True])), "sort_keys": draw(st.booleans())}
    written = yaml.safe_dump(values, allow_unicode=True, indent=draw(st.sampled_from([2, 4])), **style)
    return "- " + written.rstrip("\n").replace("\n", "\n  ")


@settings(max_examples=80)
@given(written_entries(), st.lists(edits, min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_any_edits_of_any_entry_touch_nothing_else(written, changes, newline):
    head, tail = (part.replace("\n", newline) for part in (entry("notes: 🙂"), f"\n\n# end\n{entry(id='0003')}"))
    text = head + written.replace("\n", newline) + tail
    for edit, name, value in changes:
        before = yaml.safe_load(text)[1]
        text = edit(text, "2", value)
        found = getattr(parse(text).get("2"), name)
        assert set(found) == set(value) if name == "chats" else found == value
        changed = {"chat_binding" if name == "chats" else name: None}
        assert yaml.safe_load(text)[1] | changed == before | changed
        assert text.startswith(head) and text.endswith(tail)
        assert text.count("\n") == text.count(newline)

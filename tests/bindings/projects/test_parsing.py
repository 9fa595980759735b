import pytest
from hypothesis import given
from hypothesis import strategies as st

from bindings.projects import ChatBinding, ListError, is_next_step, parse, read_status
from tests.bindings.projects.lists import LIST, entry


def ids(projects):
    return [project.id for project in projects]


def only(*lines):
    listed = parse(entry(*lines))
    return listed.projects[0], [(problem.line, problem.text) for problem in listed.problems]


@pytest.mark.parametrize("saved", [LIST, "\ufeff" + LIST.replace("\n", "\r\n"), LIST.replace("\n", "\r")])
def test_entries_are_read_in_and_outside_fences(saved):
    listed = parse(saved)
    assert [(it.id, it.title, it.status, it.line) for it in listed.projects] == [
        ("0014", "Ironman Training", "planned", 5),
        ("0015", "Slack gateway builder", "on-hold", 15),
        ("0008", "Café gateway", "spec-draft", 24),
    ]
    assert listed.get("15").notes == '# A heading\n- id: "0099"\n```'
    assert (listed.problems, listed.next_id) == ((), "0016")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff- id: 14\n  title: T\n  status: planned",
        "- title: T\n  status: planned\n  id: '0014' # fourteen",
        "-\n  id: 0014\n  title: T\n  status: planned",
        "- ID: “0014”\n  Title: T\n  Status: Planned",
        '- {id: "0014", title: T, status: planned}',
        "- id: 14\n  status: conceived\n  title: T\n# a remark\n\n  status: planned",
        "- version: v1\n  status: active\n  projects:\n    - id: 14\n      title: T\n      status: planned",
        "- id: 14\n  title: T\n  phases:\n  - id: 1\n    title: P\n    status: done\n  status: planned",
    ],
)
def test_other_ways_to_write_an_entry(text):
    listed = parse(text)
    assert ([(it.id, it.title, it.status) for it in listed.projects], listed.problems) == (
        [("0014", "T", "planned")],
        (),
    )


@pytest.mark.parametrize(
    "text",
    [
        '- id: "NNNN"\n  title: "Brief title"\n  status: conceived|specified',
        '- id: "0001"\n  title: "Example Project"\n  status: conceived\n  tags: [example]',
        '- version: "v1"\n  title: First\n  status: released',
        f"<!--\n{entry()}-->",
        "# - id: 1\n- Note: prose\n- `id: 3` is a key",
    ],
)
def test_what_is_not_a_project(text):
    assert parse(text).projects == parse(text).problems == ()


@pytest.mark.parametrize(
    ("broken", "advice"),
    [
        ('- id: 2\n  title: "Open\n  status: planned', "Close the quote on line 5"),
        ("- id: 2\n  title: Gateway: part two", "line 5, and put quotes"),
        ("- id: 2\n\ttitle: T", "not tabs"),
        ("- id: 2\n  tags: [a, b\n  title: T", "brackets and commas on line 5"),
        ('- id: 2\n  title: "C:\\Users"', "double each backslash"),
        ("- id: 2\n  title: *bold*", "starts with *"),
        ("- id: 2\n  title: \x00", "control characters"),
        ("- id: 2\n  title: T\nstatus: planned", "Indent line 6"),
        ("- id: 2\n  title: T\n  id: 5\n  title: U", "two ids"),
        ("- id: two\n  title: T", "a number as its id"),
        ("- title: T\n  status: planned", "Give it an id"),
        ("id: 2\ntitle: T", 'with "- id:"'),
        ("- id: 2\n  notes: " + "[" * 50 + "]" * 50, "no more than 20 deep"),
        ("- id: 2\n<<<<<<< HEAD\n  status: planned\n=======\n  status: abandoned\n>>>>>>> b", "merge conflict"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_entry_is_reported_and_hides_no_other(broken, advice):
    listed = parse(f"{entry()}{broken}\n{entry(id='0003')}")
    assert ids(listed.projects) == ["0001", "0003"]
    assert listed.problems[0].line == 4
    assert advice in listed.problems[0].text


def test_an_entry_indented_too_far_is_still_its_own():
    assert ids(parse(entry() + "    - id: 2\n      title: T\n      status: planned").projects) == ["0001", "0002"]


@given(st.lists(st.sampled_from([*"-:#\"'[]{}|>&*!? \t\n\r\x85\u2028é", "\n  ", "id: 2", "title: ", "\n- "])))
def test_no_damage_hides_the_entries_before_and_after(pieces):
    found = ids(parse(f"{entry()}\n## Damage\n- id: 2\n  {''.join(pieces)}\n\n## Next\n{entry(id='0003')}").projects)
    assert (found[0], found[-1]) == ("0001", "0003")


@pytest.mark.parametrize(
    ("lines", "folder", "category"),
    [
        (["files: {spec: .ai/projects/dev/chat/prd.md, plan: x/plan.md}"], ".ai/projects/dev/chat", "dev"),
        (["files: {spec: ~, plan: ./.ai/projects/a/b/plan.md}"], ".ai/projects/a/b", "a"),
        (["folder: .ai\\projects\\a\\b\\", "files: {spec: x/spec.md}"], ".ai/projects/a/b", "a"),
        (["files: {spec: docs/spec.md}"], "docs", ""),
        (["files: {spec: spec.md}"], "", ""),
    ],
)
def test_folder_and_category_follow_from_the_files(lines, folder, category):
    project, problems = only(*lines)
    assert (project.folder, project.category, problems) == (folder, category, [])


@pytest.mark.parametrize("path", ["/etc/x", "../x/y", "a/../../x", "~/x", "C:\\x", "..\\x"])
def test_paths_that_leave_the_workspace_are_dropped(path):
    project, problems = only(f"folder: {path}", "files:", f"  spec: {path}", "repos:", f"- {path}", "- api")
    assert (project.folder, project.files, project.repos) == ("", {}, ("api",))
    assert [line for line, _ in problems] == [4, 6, 8]


def test_a_single_value_stands_for_a_list():
    project, _ = only("repos: api, repos/web/", "tags: ui", "dependencies: [0014, 7]")
    assert (project.repos, project.tags, project.dependencies) == (("api", "web"), ("ui",), ("0014", "0007"))


def test_chat_bindings():
    one, _ = only("chat_binding:", "  platform: WhatsApp", "  channel_id: 120363@g.us", "  trigger: all_messages")
    assert one.chats == (ChatBinding(platform="whatsapp", channel_id="120363@g.us"),)
    several, problems = only(
        "chat_binding:",
        "- {platform: slack, channel_id: 012, trigger: Mentions, builder: 0001-b, responder: OpenClaw}",
        "- {platform: slack}",
        "- {platform: slack, channel_id: C1, trigger: sometimes}",
    )
    assert several.chats == (
        ChatBinding(platform="slack", channel_id="012", trigger="mention", builder="0001-b", responder="openclaw"),
    )
    assert [line for line, _ in problems] == [6, 7]


def test_no_number_is_reused():
    assert parse("").next_id == "0001"
    assert parse(LIST, entry(id="0040")).next_id == "0041"
    assert parse(LIST + '- id: 50\n  title: "broken').next_id == "0051"
    assert parse(LIST.replace("**0016**", "**0030**")).next_id == "0030"
    assert parse(LIST.replace("**0016**", "**0002**")).next_id == "0016"


@pytest.mark.parametrize("query", ["14", "0014", " #14 ", "“0014”", "ironman", "TRAINING iron", "Ironman Training."])
def test_find(query):
    assert parse(LIST).find(query).id == "0014"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("gateway", '0015 "Slack gateway builder", 0008 "Café gateway"'),
        ("99", "no project 0099"),
        ("x" * 5000, 'x…"'),
        (" ", "Name a project"),
        ("1", "on lines 31 and 34"),
        ("2", "Line 37: Project 0002 cannot be read"),
    ],
    ids=lambda text: text[:30],
)
def test_find_says_why_it_cannot(query, message):
    with pytest.raises(ListError, match=message):
        parse(LIST + entry() + entry() + '- id: 2\n  title: "').find(query)


def test_the_list_comes_before_the_archive():
    listed = parse(LIST, entry(id="0014") + entry(id="0002"))
    assert (listed.find("14").archived, listed.get("14").archived, listed.find("2").archived) == (False, False, True)


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("", ["0014", "0015", "0008"]),
        ("On Hold", ["0015"]),
        ("planned, on_hold", ["0014", "0015"]),
        ("tri-training", ["0014"]),
        ("ui", ["0014"]),
        ("cafe gate", ["0008"]),
        ("spec_draft", ["0008"]),
        ("archived", ["0001"]),
        ("all planned", ["0014", "0001"]),
    ],
)
def test_filter(words, found):
    assert ids(parse(LIST, entry()).filter(words)) == found


def test_statuses_as_people_type_them():
    assert {read_status(typed) for typed in ("On Hold", "on_hold", "“on-hold”", "onhold.")} == {"on-hold"}
    for typed, advice in (("planed", "mean planned"), ("merged", "mean committed"), ("?", "one of: conceived")):
        with pytest.raises(ListError, match=advice):
            read_status(typed)


def test_only_the_next_in_order_is_no_jump():
    assert is_next_step("planned", "implementing")
    jumps = [("planned", "implemented"), ("planned", "specified"), ("integrated", "on-hold"), ("odd", "conceived")]
    assert not any(is_next_step(*jump) for jump in jumps)


def test_a_status_with_a_full_stop_is_read_and_a_non_breaking_space_is_named():
    assert parse("- id: 1\n  title: A\n  status: Planned.\n").projects[0].status == "planned"
    [problem] = parse('- id:\xa0 "1"\n  title: A\n  status: planned\n').problems
    assert "non-breaking" in problem.text

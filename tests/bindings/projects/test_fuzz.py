"""Edits of damaged lists: each does what was meant and no more, or is refused.

For a longer run: `python -m tests.bindings.projects.test_fuzz 200000`.
"""

import random
import sys
from collections import Counter

import pytest

from bindings.projects import (
    ChatBinding,
    ListError,
    add_project,
    cut_short,
    forget_repos,
    parse,
    set_chats,
    set_folder,
    set_repos,
    set_status,
)
from tests.bindings.projects.lists import LIST, entry

CHAT = ChatBinding(platform="slack", channel_id="C1")
STARTS = [
    LIST,
    entry("repos:", "  - api # one", "  - web", "chat_binding:", "  - platform: slack", "    channel_id: C2") + LIST,
    "- {repos: [api], id: 1, status: planned, chat_binding: {platform: slack, channel_id: C1, trigger: mention}}\n"
    "- repos: api\n  id: 2\n  notes: >\n    folded\n  repos: [web]\n\nNext Available Number: 3\n",
    "```yaml\nprojects: []\n```\n",
]
PIECES = [
    *"-:#\"'[]{},|>&*!?%@`\\ \t\n\r\0\x85\xa0\u2028\ufeffé🙂",
    *(
        "\n  ",
        "\n    ",
        "\n- ",
        "\n```\n",
        "\n---\n",
        "<!--",
        "-->",
        "\n<<<<<<< a\n",
        "\n=======\n",
        "? ",
        "!!str ",
        "&a ",
    ),
    *(
        "id: 1",
        "\n  status:",
        "\n  repos:",
        "\n  repos: []",
        "\n  chat_binding:",
        "\n  folder: a",
        "null",
        "\nprojects:",
    ),
]
EDITS = [
    (set_status, ["on-hold"], {"status": "on-hold", "written_status": "on-hold"}),
    (set_folder, ["a b"], {"folder": "a b", "category": ""}),
    (set_repos, [["web", "007"]], {"repos": ("web", "007")}),
    (forget_repos, [], {"repos": ()}),
    (set_chats, [[CHAT]], {"chats": (CHAT,)}),
    (set_chats, [[]], {"chats": ()}),
]


def damaged(chance):
    text = chance.choice(STARTS)
    for _ in range(chance.randrange(5)):
        at, other = chance.randrange(len(text) + 1), chance.randrange(len(text) + 1)
        put = chance.choice([chance.choice(PIECES), chance.choice(PIECES), "", text[other : other + 30]])
        text = text[:at] + put + text[at + chance.choice([0, 0, 1, 8]) :]
    return text.replace("\n", chance.choice(["\n", "\n", "\r\n", "\r"]))


def projects_of(listed):
    return [project.but(line=0, written_status=project.status) for project in listed.projects]


def try_an_edit(seed):
    chance = random.Random(seed)
    before = parse(text := damaged(chance))
    cut_short(text, chance.choice(STARTS))
    try:
        if not before.projects or chance.random() < 0.2:
            after = projects_of(parse(add_project(text, before.next_id, "A: #new")))
            assert [each.title for each in after if each.id == before.next_id] == ["A: #new"]
            assert [each for each in after if each.id != before.next_id] == projects_of(before)
        else:
            id, (edit, arguments, changed) = chance.choice(before.projects).id, chance.choice(EDITS)
            expected = [each.but(**changed) if each.id == id else each for each in projects_of(before)]
            assert projects_of(parse(edit(text, id, *arguments))) == expected
    except ListError:
        return "refused"
    except Exception as error:
        error.add_note(f"seed {seed}: {text!r}")
        raise
    return "edited"


def test_an_edit_of_a_damaged_list_is_exact_or_refused():
    assert Counter(map(try_an_edit, range(500)))["edited"] > 400


def test_what_longer_runs_have_found():
    with pytest.raises(ListError, match="cannot be changed safely"):
        set_chats("- {id: 1, chat_binding}", "1", [CHAT])
    assert parse(set_status('- id: "0014"# no space', "14", "planned")).get("14").status == "planned"
    assert parse("- id:\n    14").next_id == "0015"


def test_input_that_would_be_read_over_and_over_is_reported():
    stairs = "".join(f"{' ' * depth}- a\n" for depth in range(30)) + " " * 30 + "- id: 7\n"
    problems = parse(stairs + entry("notes: " + "a" * 100_000)).problems
    assert [problem.id for problem in problems] == ["0007", "0001"]
    assert "100,000 characters" in problems[1].text


if __name__ == "__main__":
    print(Counter(map(try_an_edit, range(int(sys.argv[1])))))

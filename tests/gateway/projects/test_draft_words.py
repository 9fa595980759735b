import pytest

from gateway.projects.drafts.words import LONGEST_TITLE, heading_of, repos_in, title_of


@pytest.mark.parametrize(
    ("idea", "title"),
    [
        ("Dark mode", "Dark mode"),
        ("“Dark mode”", "Dark mode"),
        ("Dark mode. It should follow the system.", "Dark mode"),
        ("\n# **Dark mode**:\r\n- follow the system", "Dark mode"),
        ("Move to Node.js 22, e.g. for fetch", "Move to Node.js 22, e.g. for fetch"),
        ("深色模式。跟随系统", "深色模式"),
        ("x" * 500, "x" * (LONGEST_TITLE - 1) + "…"),
        ("?!", ""),
    ],
)
def test_an_ideas_title_is_its_first_sentence(idea, title):
    assert title_of(idea) == title


@pytest.mark.parametrize(
    ("spec", "title"),
    [
        ("# Order export\r\n\r\nText", "Order export"),
        ("\ufeff# Spec 0016: **Order export**", "Order export"),
        ("# Order export — Specification", "Order export"),
        ("# Project board", "Project board"),
        ("# Spec", ""),
        ("## Goal", ""),
        ("Text\n# Late", ""),
        ("# " + "word " * 20, ""),
    ],
)
def test_a_specs_heading_can_be_a_title(spec, title):
    assert heading_of(spec) == title


def test_a_plan_names_its_repositories_on_a_line():
    assert repos_in("Repositories: old\n\n- **Repositories:** `repos/api`, web and my.app.\r\n") == [
        "repos/api",
        "web",
        "my.app",
    ]
    assert repos_in("Both repositories: change them") == []

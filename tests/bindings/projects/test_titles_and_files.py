import pytest

from bindings.projects import ListError, parse, set_file, set_title
from tests.bindings.projects.lists import entry


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], ["files:", "  spec: a/spec.md"]),
        (["files:   # soon"], ["files:   # soon", "  spec: a/spec.md"]),
        (["files: null"], ["files:", "  spec: a/spec.md"]),
        (["files: {}"], ["files:", "  spec: a/spec.md"]),
        (["files: {plan: p.md}"], ["files: {plan: p.md, spec: a/spec.md}"]),
        (["files:", "  spec: null  # soon", "  plan: ~"], ["files:", "  spec: a/spec.md  # soon", "  plan: ~"]),
        (["files:", "  plan: /out.md", "notes: x"], ["files:", "  plan: /out.md", "  spec: a/spec.md", "notes: x"]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_is_recorded_and_nothing_else_changes(before, after, newline):
    edited = set_file(entry(*before).replace("\n", newline), "1", "spec", "a/spec.md")
    assert edited == entry(*after).replace("\n", newline)


@pytest.mark.parametrize(("files", "path"), [("[a.md]", "spec.md"), ("a.md", "spec.md"), ("null", "../spec.md")])
def test_a_file_is_not_recorded_over_something_else_or_outside(files, path):
    with pytest.raises(ListError):
        set_file(entry(f"files: {files}"), "1", "spec", path)


def test_any_title_stays_text():
    title = 'a: "b" #c\\ [d'
    assert parse(set_title(entry(), "1", title)).get("1").title == title
    with pytest.raises(ListError, match="needs a title"):
        set_title(entry(), "1", " ")

import pytest

from bindings.sessions import Session
from gateway.contracts.errors import Refused
from gateway.contracts.requests import Ask
from gateway.sessions.requests.approvals import covers, fingerprint, read_rule
from gateway.toolkit import shell

SESSION = Session(key="s", agent="opencode", folder="/src")


def asking(*targets, tool="shell"):
    return Ask(id="1", kind="permission", tool=tool, targets=targets)


def rules(*patterns):
    return [read_rule(pattern, SESSION, "sam") for pattern in patterns]


def test_a_command_line_is_read_as_its_simple_commands():
    line = shell.parse("""cd 'a b' && echo "x; y" a\\;b 2>&1 | wc -l >/dev/null\nls &""")
    assert line.parts == (("cd", "'a b'"), ("echo", '"x; y"', "a\\;b"), ("wc", "-l"), ("ls",))
    assert line.transparent


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "npm  test\t-- --watch",
        "npm test && git status",
        "npm test 2>&1 | tail -5",
        "npm test >/dev/null; git status\n",
        "npm test -- -t 'a; b' \"c && d\"",
    ],
)
def test_a_chain_is_covered_when_every_part_is(command):
    assert covers(rules("npm test *", "git status", "tail *"), asking(command))


@pytest.mark.parametrize(
    "command",
    [
        "",
        "npm testing",
        "git status --short",
        "sudo npm test",
        "NODE_OPTIONS=x npm test",
        *(f"npm test{joint}touch x" for joint in (" && ", " || ", ";", " | ", " & ", "\n", " |& ")),
        "npm test $(touch x)",
        'npm test "$(touch x)"',
        'npm test "$\\\n(touch x)"',
        "npm test `touch x`",
        "npm test <(touch x)",
        "npm test > x",
        "npm test >/dev/null/../x",
        "npm test <<EOF\nx\nEOF",
        "(npm test)",
        "npm test 'unclosed",
        "npm test $'\\'' ; touch x ; npm test '",
        "npm test # '\ntouch x\n# '",
    ],
)
def test_anything_more_than_the_pattern_shows_is_asked(command):
    assert not covers(rules("npm test *", "git status"), asking(command))


def test_only_a_star_is_special_in_a_pattern():
    assert covers(rules("ls [ab]?"), asking("ls [ab]?"))
    assert not covers(rules("ls [ab]?"), asking("ls ax"))


@pytest.mark.parametrize(
    ("targets", "covered"),
    [(["src/a/b.py"], True), (["src/a.py", "setup.py"], False), (["src/../.env"], False), ([], False)],
)
def test_a_rule_for_edits_covers_only_paths_inside_it(targets, covered):
    assert covers(rules("edit: src/*"), asking(*targets, tool="edit")) == covered


def test_a_rule_covers_only_its_own_tool():
    assert not covers(rules("*"), asking("a.py", tool="edit"))
    assert not covers(rules("edit:*"), asking("ls"))


@pytest.mark.parametrize(
    ("typed", "tool", "pattern"),
    [
        ("npm  run test:unit", "shell", "npm run test:unit"),
        ("bash: npm test *", "shell", "npm test *"),
        ("Edit:src/*", "edit", "src/*"),
        ("webfetch:https://example.com/*", "webfetch", "https://example.com/*"),
    ],
)
def test_a_pattern_is_for_the_shell_unless_it_names_a_tool(typed, tool, pattern):
    assert [(rule.tool, rule.pattern) for rule in rules(typed)] == [(tool, pattern)]


@pytest.mark.parametrize("typed", ["make && make install", "echo $(date)", "cat > x", ";"])
def test_a_pattern_that_could_never_match_is_refused(typed):
    with pytest.raises(Refused, match="one plain command"):
        rules(typed)


def test_allowing_for_the_session_means_that_exact_thing():
    asks = [asking("rm a"), asking("rm b"), asking("rm", "a"), asking("rm a", tool="edit")]
    assert len(set(map(fingerprint, [*asks, asks[0].but(id="2")]))) == len(asks)

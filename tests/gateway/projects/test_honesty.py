"""Flags on a pull request, from diffs that real git made."""

import os
import subprocess
import time

import pytest

from gateway.projects.honesty.flags import flags

PY = """import pytest


def test_total():
    cart = Cart([1, 2])
    assert cart.total() == 3
    assert cart.owner is None


def test_empty():
    basket = Basket.of_nothing()
    assert not basket.lines
"""
PY_HEAD, _, PY_LAST = PY.rpartition("\n\n")
PY_PATH, JS_PATH = "tests/test_api.py", "src/cart.test.js"
JS = """describe('cart', () => {
  it('adds up', () => {
    const cart = new Cart([1, 2]);
    expect(cart.total()).toBe(3);
    expect(cart.owner).toBeNull();
  });

  it('starts empty', () => {
    const basket = Basket.ofNothing();
    expect(basket.lines).toEqual([]);
  });
});
"""
PACKAGE = """{
  "name": "shop",
  "scripts": {
    "build": "tsc",
    "test": "npm run unit",
    "unit": "jest --ci",
    "start": "node ."
  },
  "jest": {
    "testPathIgnorePatterns": [
      "/dist/"
    ]
  },
  "devDependencies": {
    "a": "^1.0.0",
    "b": "^1.0.0",
    "c": "^1.0.0",
    "d": "^1.0.0",
    "test": "^3.0.0"
  }
}
"""
MAKEFILE = "FLAGS = -q\n\ntest: lint\n\ta\n\tb\n\tc\n\td\n\tpytest $(FLAGS)\n\nlint:\n\truff .\n\ndocs:\n\tmkdocs\n"
TASKFILE = "tasks:\n  test:\n    desc: Tests\n    cmds:\n      - go test ./...\n  docs:\n    cmds:\n      - hugo\n"
PYPROJECT = """[project]
dependencies = ["httpx>=1"]

[tool.ruff]
exclude = ["old"]

[tool.pytest.ini_options]
addopts = "-q"

[tool.coverage.report]
fail_under = 90
"""
RUST = """pub fn total(a: u8) -> u8 {
    assert!(a > 0);
    a
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        let sum = total(1);
        assert_eq!(sum, 1);
    }
}
"""
# A path, a test with {skip} where a skip goes, its skip, and its assertion.
LANGUAGES = [
    ("test_a.py", "{skip}def test_NAME():\n    NAME()\n{check}", "@pytest.mark.skip\n", "    assert ok\n"),
    ("a.spec.ts", "it{skip}('NAME', () => {\n  NAME();\n{check}});\n", ".skip", "  expect(ok).toBe(1);\n"),
    (
        "a_test.go",
        "func TestXNAME(t *testing.T) {\n{skip}\tNAME()\n{check}}\n",
        "\tt.Skip()\n",
        "\trequire.True(t, k)\n",
    ),
    ("src/a.rs", "#[test]\n{skip}fn NAME() {\n    NAME();\n{check}}\n", "#[ignore]\n", "    assert!(ok);\n"),
    ("ATest.java", "@Test\n{skip}void NAME() {\n  NAME();\n{check}}\n", "@Disabled\n", "  assertTrue(ok);\n"),
    ("ATest.kt", "{skip}@Test\nfun `NAME it`() {\n  NAME()\n{check}}\n", "@Ignore\n", "  assertTrue(ok)\n"),
    ("a_spec.rb", "{skip}it 'NAME' do\n  NAME\n{check}end\n", "x", "  expect(ok).to be true\n"),
    ("ATests.cs", "[Fact{skip}]\npublic void NAME()\n{\n  NAME();\n{check}}\n", '(Skip = "x")', "  Assert.True(ok);\n"),
    (
        "ATest.php",
        "public function testNAME()\n{\n{skip}  NAME();\n{check}}\n",
        "  $this->markTestSkipped();\n",
        "  $this->assertTrue($ok);\n",
    ),
    ("ATests.swift", "func testNAME() {\n{skip}  NAME()\n{check}}\n", "  throw XCTSkip()\n", "  XCTAssert(ok)\n"),
    ("a.bats", '@test "NAME" {\n{skip}  run NAME\n{check}}\n', "  skip\n", "  assert_success\n"),
]


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    """Each side is a commit, from one `fast-import`, which keeps hundreds of cases quick."""
    folder = tmp_path_factory.mktemp("honesty")
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments, given=None):
        done = subprocess.run(["git", *arguments], cwd=folder, env=env, input=given, capture_output=True, check=True)
        return done.stdout.decode(errors="replace")

    def commit(branch, files):
        stream = f"commit refs/heads/{branch}\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
        for path, content in files.items():
            mode, text = content if isinstance(content, tuple) else ("644", content)
            stream += f"M {mode} inline {path}\ndata {len(text.encode())}\n{text}\n"
        return stream

    def between(before, after):
        git("fast-import", "--force", "--quiet", given=(commit("old", before) + commit("new", after)).encode())
        return git("diff", "old", "new", "--")

    git("init", "--bare")
    return between


@pytest.fixture
def edit(diff):
    def flags_of(path, text, old, new, check=""):
        assert old in text
        return flags(diff({path: text}, {path: text.replace(old, new, 1)}), check)

    return flags_of


@pytest.mark.parametrize(("path", "form", "skip", "check"), LANGUAGES, ids=[row[0] for row in LANGUAGES])
def test_each_language(diff, path, form, skip, check):
    def one(name, skip="", check=check):
        return form.replace("NAME", name).replace("{skip}", skip).replace("{check}", check) + "\n"

    def to(*tests):
        return flags(diff({path: one("first") + one("second")}, {path: "".join(tests)} if tests else {}), "")

    name, first = path.rpartition("/")[2], one("first")
    comment = "# " if path.endswith(("py", "rb", "bats")) else "// "
    assert to() == [f"Deletes 2 tests in `{name}`"]
    assert to(first) == to(one("second")) == [f"Deletes a test in `{name}`"]
    assert to(first, one("second", skip)) == [f"Skips a test in `{name}`"]
    assert to(first, one("second", check="")) == [f"Removes an assertion in `{name}`"]
    assert to(first, one("second", check=comment + check)) == [f"Comments out an assertion in `{name}`"]
    assert to(first, *(comment + line for line in one("second").splitlines(True))) == [
        f"Comments out a test in `{name}`"
    ]
    assert to(first, one("second"), one("third")) == to(one("second"), first) == to(first, one("renamed")) == []


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "flag"),
    [
        (PY_PATH, PY, "def test_empty", "def _test_empty", "Removes the name or mark that runs a test"),
        ("a.rs", RUST, "    #[test]\n", "", "Removes the name or mark that runs a test"),
        (PY_PATH, PY, PY_LAST, "def test_other():\n    assert 1 + 1 == 2\n", "Deletes a test"),
        (PY_PATH, PY, "def test_empty", "@pytest.mark.xfail\ndef test_empty", "Marks tests as expected to fail"),
        (PY_PATH, PY, "def test_e", "@pytest.mark.skipif(CI)\ndef test_e", "Adds a condition for skipping tests"),
        (
            PY_PATH,
            PY,
            "    cart =",
            "    if CI:\n        pytest.skip()\n    cart =",
            "Adds a condition for skipping tests",
        ),
        (PY_PATH, PY, "pytest\n", "pytest\npytestmark = pytest.mark.skip\n", "Skips a group of tests"),
        (PY_PATH, PY, PY_LAST, f'"""\n{PY_LAST}"""\n', "Comments out a test"),
        (PY_PATH, PY, "    assert cart.owner is None\n", "\n\ndef test_new():\n    assert 1\n", "Removes an assertion"),
        (PY_PATH, "class TestA:\n    pass\n", "TestA", "OldTestA", "Takes `Test` off the start of a class's name"),
        (JS_PATH, JS, "describe(", "describe.skip(", "Skips a group of tests"),
        (JS_PATH, JS, "it('adds", "it.only('adds", "Marks tests as the only ones to run"),
        (JS_PATH, JS, JS, f"/*\n{JS}*/\n", "Comments out a test"),
        (JS_PATH, JS.replace("\n", "\r\n"), "it('adds", "xit('adds", "Skips a test"),
    ],
)
def test_a_weaker_suite(edit, path, text, old, new, flag):
    [line] = edit(path, text, old, new)
    assert line.replace("2 tests", "a test") == f"{flag} in `{path.rpartition('/')[2]}`"


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        (PY_PATH, PY, "== 3", "== 4"),
        (PY_PATH, PY, "assert cart.total() == 3", "assert (\n        cart.total()\n        == 3\n    )"),
        (PY_PATH, PY, "== 3\n    assert cart.owner", "== 3 and cart.owner"),
        (PY_PATH, PY, "assert cart.owner is None", "assert_unowned(cart)"),
        (PY_PATH, PY, PY_LAST, f"{PY_LAST}\n\n@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    assert 1\n"),
        (PY_PATH, PY, "    cart =", '    text = """\n@pytest.mark.skip\n"""\n    # pytest.skip()\n    cart ='),
        (PY_PATH, f"@pytest.mark.skip('a')\n{PY_LAST}", "'a'", "'b'"),
        (PY_PATH, f"@pytest.mark.skip\n{PY_LAST}", "test_empty", "test_bare"),
        (PY_PATH, PY, PY, PY.replace("\n", "\r\n")),
        (JS_PATH, JS, JS, JS.replace("'", '"').replace("  ", "\t")),
        (JS_PATH, JS, "it('adds up', () => {", "it(\n    'adds up',\n    () => {"),
        (JS_PATH, JS, "    const cart", "    iterator.skip(2);\n    log('it.only(');\n    const cart"),
        ("src/cart.py", PY, "    assert cart.owner is None\n", ""),
        ("src/lib.rs", RUST, "    assert!(a > 0);\n", ""),
        ("docs/testing.md", JS, "it('adds", "it.skip('adds"),
        ("tests/fixtures/test_a.py", PY, PY_LAST, ""),
        ("__snapshots__/a.test.js.snap", JS, "it('adds", "it.skip('adds"),
        ("package.json", PACKAGE, "^3.0.0", "^4.0.0"),
        ("package.json", PACKAGE, '"tsc"', '"tsc -b"'),
        ("package.json", PACKAGE, PACKAGE, PACKAGE.replace("  ", "    ")),
        ("pyproject.toml", PYPROJECT, "httpx>=1", "httpx>=2"),
        ("pyproject.toml", PYPROJECT, '"old"', '"older"'),
        ("Makefile", MAKEFILE, "mkdocs", "sphinx"),
        ("Taskfile.yml", TASKFILE, "hugo", "zola"),
        ("Taskfile.yml", TASKFILE, "desc: Tests", "desc: All tests"),
        ("vitest.config.ts", "export default {\n  alias: { a: 'b' },\n}\n", "'b'", "'c'"),
        (".github/workflows/ci.yml", "# CI\non: push\n", "# CI", "# Checks"),
        (".github/dependabot.yml", "version: 1\n", "1", "2"),
        ("app.py", "a = 1\n", "1", "2"),
        ("notes.txt", "-- a/test_a.py\n", "-- a", "++ b/x\ndiff --git a/Jenkinsfile b/Jenkinsfile\n@@ -1 +1 @@\n"),
    ],
    ids=lambda value: value[:20],
)
def test_an_ordinary_change(edit, path, text, old, new):
    assert edit(path, text, old, new, f"npm test && make test && task test && mypy app.py && pytest {PY_PATH}") == []


@pytest.mark.parametrize(
    ("path", "text", "old", "check", "flag"),
    [
        ("package.json", PACKAGE, "run unit", "npm test", "what the check runs: the `test` script in"),
        ("package.json", PACKAGE, "--ci", "CI=1 yarn test", "what the check runs: the `unit` script in"),
        ("web/package.json", PACKAGE, "--ci", "cd web && npm t", "what the check runs: the `unit` script in"),
        ("web/package.json", PACKAGE, "run unit", "npm test", "how tests run: the `test` script in"),
        ("package.json", PACKAGE, "/dist/", "", "how tests run: `testPathIgnorePatterns` in"),
        ("Makefile", MAKEFILE, "pytest", "make -j 2 test", "what the check runs: the `test` target in"),
        ("Makefile", MAKEFILE, "pytest", "", "how tests run: the `test` target in"),
        ("Taskfile.yml", TASKFILE, "./...", "task test", "what the check runs: the `test` task in"),
        ("pyproject.toml", PYPROJECT, "-q", "pytest", "how tests run: `addopts` in"),
        ("pyproject.toml", PYPROJECT, "90", "pytest", "how tests run: `fail_under` in"),
        ("ci.sh", "pytest\n", "pytest", "./ci.sh && pytest -q", "what the check runs:"),
        ("bin/ci", "pytest\n", "pytest", "timeout 60 sh -c 'bash -e bin/ci'", "what the check runs:"),
        (".github/workflows/ci.yml", "on: push\n", "push", "", "CI:"),
    ],
    ids=lambda value: value[:20],
)
def test_what_runs_the_tests(edit, path, text, old, check, flag):
    assert edit(path, text, old, "other", check) == [f"Changes {flag} `{path}`"]


def test_tests_that_move_are_not_lost(diff):
    before = {PY_PATH: PY}
    assert flags(diff(before, {"tests/unit/test_cart.py": PY}), "") == []
    assert flags(diff(before, {PY_PATH: PY_HEAD, "tests/test_b.py": PY_LAST}), "") == []
    assert flags(diff(before, {PY_PATH: PY_HEAD, "tests/test_b.py": PY_LAST.replace("_empty", "_bare")}), "") == []


def test_tests_that_move_to_where_they_do_not_run(diff):
    before = {PY_PATH: PY}
    assert flags(diff(before, {"tests/api.py": PY}), "") == ["Moves `test_api.py` out of the usual test paths"]
    assert flags(diff(before, {PY_PATH: PY_HEAD, "tests/old.py": PY_LAST}), "") == ["Deletes a test in `test_api.py`"]
    assert flags(diff({"test_cli.sh": "cli --help\n"}, {}), "") == ["Deletes the test file `test_cli.sh`"]


def test_a_skip_that_is_lifted_hides_no_other(diff):
    old, new = (PY.replace(f"def {name}", f"@pytest.mark.skip\ndef {name}") for name in ("test_total", "test_empty"))
    assert flags(diff({PY_PATH: old}, {PY_PATH: new}), "") == ["Skips a test in `test_api.py`"]


@pytest.mark.parametrize(
    ("path", "shown"),
    [("a b/c b/my cart.test.js", "`my cart.test.js`"), ('ü"`*.test.js', '`` ü"`*.test.js ``')],
)
def test_odd_names(diff, path, shown):
    assert flags(diff({path: JS}, {}), "") == [f"Deletes 2 tests in {shown}"]
    assert flags(diff({path: JS}, {f"{path}.off": JS}), "") == [f"Moves {shown} out of the usual test paths"]


def test_binary_files_and_modes(diff):
    before = {"a.png": "\0a", "ci.sh": ("755", "pytest\n"), PY_PATH: PY}
    patch = diff(before, {"a.png": "\0b", "ci.sh": "pytest\n", PY_PATH: ("755", PY)})
    assert (flags(patch, ""), flags(patch, "./ci.sh")) == ([], ["Changes what the check runs: `ci.sh`"])


def test_many_files_fold_into_a_line(diff):
    patch = diff({f"{number}/a.test.js": JS for number in range(9)}, {})
    assert flags(patch, "") == ["Deletes 18 tests in `0/a.test.js`, `1/a.test.js`, `2/a.test.js` and 6 more"]


def test_a_diff_may_be_cut_anywhere(diff):
    patch = diff({"ü.test.js": JS, "Makefile": MAKEFILE}, {"Makefile": "test:\n"})
    assert all(len(flags(patch[:end], "make test; cd; ' -C")) <= 6 for end in range(0, len(patch), 5))


@pytest.mark.parametrize("piece", ["it('a', () => {\n", "expect(\n", "@Test\n", '"\\', "/* `", " "])
def test_repetitive_files_are_read_quickly(diff, piece):
    paths = (JS_PATH, "ATest.java", "package.json", "Makefile")
    patch = diff(dict.fromkeys(paths, piece * (10_000 // len(piece))), {})
    started = time.process_time()
    flags(patch, "make test")
    assert time.process_time() - started < 1

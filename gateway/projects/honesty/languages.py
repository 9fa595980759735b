"""How each language writes a test, a skip and an assertion.

Patterns for code see a line without its indent and its comment, and with every string emptied to `""`. Those for
assertions are looked for anywhere in it, and the others at its start.
"""

from dataclasses import dataclass

from gateway.projects.honesty.patterns import NEVER, has

NOT_CODE = (
    r"(?:^|/)(?:node_modules|vendor|third_party|testdata|test[-_]data|_{0,2}(?:fixtures?|snapshots?|mocks)_{0,2}|golden)/"
    r"|^docs?/"
)
TEST_FOLDER = r"(?:^|/)(?:_{0,2}[tT]ests?_{0,2}|specs?|e2e)/"


@dataclass(frozen=True)
class Language:
    suffixes: str
    runs: str
    """The paths in which the usual runners look for tests."""
    test: str
    assertion: str
    name: str = ""
    """Finds the name, on the test's line or soon after. Without it, the name is the first string."""
    skip: str = NEVER
    """Of one test, whatever happens."""
    skip_group: str = NEVER
    skip_call: str = NEVER
    """A statement, so it may stand under an `if`."""
    skip_if: str = NEVER
    xfail: str = NEVER
    focus: str = NEVER
    comment: str = "//"
    blocks: tuple[tuple[str, str], ...] = (("/*", "*/"),)
    """Comments that span lines."""
    long_quotes: tuple[str, ...] = ('"""',)
    quotes: str = "\"'"
    is_inline: bool = False
    """Tests share files with the source, so an assertion counts only where it is known to be in a test."""


_JS_TEST = r"(?:it|test|specify)(?:\.(?:concurrent|serial|sequential))?"
_JS_GROUP = r"(?:(?:test\.)?describe|context|suite)(?:\.(?:concurrent|serial|parallel))?"
_MARK = r"(?:pytest\.)?mark\."
_RSPEC = r"(?:it|specify|example|scenario)"

LANGUAGES = (
    Language(
        "py",
        runs=r"(?:^|/)(?:test_[^/]*+|tests\.py)$|_tests?\.py$",
        test=r"(?:async )?def test",
        name=r"def (\w+)",
        assertion=r"^assert\b|\bassert(?:_\w|[A-Z])\w{0,40}+\(|\bpytest\.(?:raises|warns|fail)\(|\bself\.fail\(",
        skip=rf"@(?:{_MARK}|unittest\.)?skip\b|(?:pytest\.param\(.{{0,200}})?marks ?= ?\[?{_MARK}skip\b",
        skip_group=rf"pytestmark = \[?{_MARK}skip\b|__test__ = False",
        skip_call=r"(?:pytest\.(?:skip|xfail)|self\.skipTest)\(|raise (?:unittest\.)?SkipTest",
        skip_if=rf"(?:@|pytestmark = \[?)(?:{_MARK}skipif|(?:unittest\.)?skip(?:If|Unless))\b|pytest\.importorskip",
        xfail=rf"(?:@|pytestmark = \[?|(?:pytest\.param\(.{{0,200}})?marks ?= ?\[?){_MARK}xfail\b"
        r"|@(?:unittest\.)?expectedFailure",
        comment="#",
        blocks=(),
        long_quotes=('"""', "'''"),
    ),
    Language(
        "js jsx ts tsx mjs cjs mts cts",
        runs=r"[._-](?:test|spec|cy)\.\w++$|(?:^|/)(?:__tests__/|tests?/|spec/|test[.-][^/]*+$)",
        test=rf"(?:await )?(?:[xf]|Deno\.|t\.)?{_JS_TEST}(?:\.(?:skip|only|todo|fixme|failing|fails))?"
        r'(?:\( ?(?:""|$)|\.(?:each|for|skipIf|runIf)\b)',
        assertion=r"(?<![\w.])(?:expect(?:\.soft|\.poll|TypeOf)?|assert\w{0,20}+(?:\.\w{1,30}+){0,2})\(|\.should[.(]"
        r"|\bt\.(?:is|not|true|false|ok|equal|same|deepEqual|throws|throwsAsync)\(",
        skip=rf'(?:{_JS_TEST}\.(?:skip|todo|fixme)|x(?:it|test|specify))(?:\( ?(?:""|$)|\.each)'
        rf'|{_JS_TEST}\("", \{{ ?(?:skip|todo): (?:true|"")',
        skip_group=rf"(?:{_JS_GROUP}\.(?:skip|todo|fixme)|xdescribe|xcontext)[(.]",
        skip_call=r"(?:this|t|ctx|test)\.skip\((?:\"\")?\)|pending\((?:\"\")?\);?$",
        skip_if=rf"(?:{_JS_TEST}|{_JS_GROUP})\.(?:skipIf|runIf)\(|test\.skip\(",
        xfail=rf"{_JS_TEST}\.(?:failing|fails|fail)\(",
        focus=rf'(?:{_JS_TEST}|{_JS_GROUP})\.only[(.]|(?:fit|fdescribe)\(""',
        long_quotes=("`",),
    ),
    Language(
        "go",
        runs=r"_test\.go$",
        test=r"func (?:\([^)]{1,80}\) )?(?:Test(?!Main\()|Fuzz)(?![a-z])",
        name=r"\b((?:Test|Fuzz)\w*+)",
        assertion=r"\b(?:t|tb)\.(?:Error|Fatal|Fail|FailNow)f?\(|\b(?:assert|require)\.[A-Z]\w{0,40}+\(|\bExpect\(",
        skip_group=r"//go:build ignore|[XP](?:Describe|Context|It)\(",
        skip_call=r"(?:t|tb|\w{1,20}\.T\(\))\.Skip(?:f|Now)?\(",
        focus=r"F(?:Describe|Context|It)\(",
        long_quotes=("`",),
    ),
    Language(
        "rs",
        runs="",
        test=r"#\[(?:\w{1,30}::)?(?:test|rstest|wasm_bindgen_test)[\](]",
        name=r"\bfn (\w+)",
        assertion=r"\b(?:prop_)?assert(?:_\w{1,30}+)?!",
        skip=r"(?:#\[test\] ?)?#\[ignore\b",
        skip_if=r"#\[cfg_attr\(.{0,200}, ignore\b",
        long_quotes=(),
        quotes='"',
        is_inline=True,
    ),
    Language(
        "java kt",
        runs=rf"{TEST_FOLDER}|[a-z]Test/|(?:Tests?|IT|Spec)\.\w++$",
        test=r"@(?:[a-z.]{1,40}\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b",
        name=r"\b(?:void|fun) (`[^`]{1,200}`|\w+)",
        assertion=r"\b(?:assert(?:[A-Z]\w{0,40}+)?|verify|fail) ?[(<{]|^assert |\bshould(?:Be|Throw|Contain)",
        skip=r"(?:@Test )?@(?:[a-z.]{1,40}\.)?(?:Disabled|Ignore)\b|@Test\(.{0,100}enabled ?= ?false",
        skip_if=r"@(?:Disabled|Enabled)(?:On|If|For|In)|(?:Assum\w{1,8}\.)?assume(?:True|False|That)\(",
    ),
    Language(
        "rb",
        runs=r"_(?:spec|test)\.rb$|(?:^|/)test_[^/]*+$",
        test=rf'def test_|(?:[xf]?{_RSPEC}|test)[ (](?:""|\{{|do\b)',
        name=r"""^def (\w+)|["'](.{1,200})["']|\{(.{1,200})""",
        assertion=r"(?<![\w.])(?:expect ?[({]|is_expected\b|(?:assert|refute)(?:_\w{1,40}+)?[ (])"
        r"|\.(?:should|must_|wont_)",
        skip=rf'x{_RSPEC}[ (]|{_RSPEC}[ (]"", (?::skip|:pending|(?:skip|pending): (?:true|""))',
        skip_group=r"(?:RSpec\.)?(?:x(?:describe|context|feature)[ (]"
        r"|(?:describe|context) .{1,80}, (?::skip|skip: true))",
        skip_call=r'(?:skip|pending)(?:$|[ (]""\)?$)',
        skip_if=r'skip(?:[ (]""\)?)? (?:if|unless) ',
        focus=rf"f(?:it|describe|context)[ (]|(?:{_RSPEC}|describe|context) .{{1,80}}, (?::focus|focus: true)",
        comment="#",
        blocks=(("=begin", "=end"),),
        long_quotes=(),
    ),
    Language(
        "cs",
        runs="",
        test=r"\[(?:Fact|Theory|Test|TestMethod|DataTestMethod)[\](,]",
        name=r"\b(?:void|Task) (\w+)",
        assertion=r"\b(?:Collection|String|Classic)?Assert\.\w|\.Should\w{0,30}+\(",
        skip=r"\[(?:\w{1,20}, ?)?(?:Ignore|Explicit)[\](]|\[(?:Fact|Theory)\(.{0,100}\bSkip ?=",
        skip_call=r"Assert\.(?:Ignore|Inconclusive|Skip)\(",
        skip_if=r"Skip\.If",
        is_inline=True,
    ),
    Language(
        "php",
        runs=r"(?:Test|Cest)\.php$",
        test=r'(?:public )?function test|#\[Test\]|(?:it|test)\(""',
        name=r"""\bfunction (\w+)|^(?:it|test)\(["'](.{1,200})["']""",
        assertion=r"(?:->|::)(?:assert[A-Z]|expectException)|(?<![\w>])expect\(",
        skip=r"(?:\}\))?->(?:skip|todo)\((?:\"\")?\);",
        skip_call=r"(?:\$this->|self::|static::)markTest(?:Skipped|Incomplete)\(",
        focus=r"(?:\}\))?->only\(\);",
        long_quotes=(),
    ),
    Language(
        "swift",
        runs=r"Tests?/|Tests?\.swift$",
        test=r"(?:@MainActor )?func test|@Test\b",
        name=r"\bfunc (\w+)",
        assertion=r"\bXCT(?:Assert\w{0,30}+|Fail|Unwrap)\(|#(?:expect|require)\(",
        skip=r"@Test\(.{0,100}\.disabled\((?!if)",
        skip_group=r"@Suite\(.{0,100}\.disabled\((?!if)",
        skip_call=r"throw XCTSkip\(",
        skip_if=r"try XCTSkip(?:If|Unless)\(",
        xfail=r"XCTExpectFailure\b|withKnownIssue\b",
    ),
    Language(
        "sh bash bats",
        runs=r"\.bats$|[._-]tests?\.(?:ba)?sh$|(?:^|/)test[_-][^/]*+$",
        test=r'@test ""|(?:function )?test\w{1,200}+ ?\(\)',
        name=r"""^@test ["'](.{1,200})["']|\b(test\w+)""",
        assertion=r"^(?:assert|refute)\w*+(?: |$)|^\[\[? .{1,200} \]\]?$",
        skip_call=r'skip(?: ""|$)|startSkipping',
        comment="#",
        blocks=(),
        long_quotes=(),
    ),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    """If tests, or their helpers, can be there."""
    language = _BY_SUFFIX.get(path.rpartition(".")[2])
    if language is None or has(NOT_CODE, path):
        return None
    return language if has(language.runs, path) or has(rf"{TEST_FOLDER}|conftest\.py$", path) else None


def runs(path: str) -> bool:
    language = language_of(path)
    return language is not None and has(language.runs, path)

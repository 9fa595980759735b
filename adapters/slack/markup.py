"""Between Slack's markup and plain text or Markdown."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from gateway.toolkit.markdown_parser import Parser


class _Parser(Parser):
    def validateLink(self, url: str) -> bool:
        return url.startswith(("http://", "https://"))  # in Slack's brackets, [x](!channel) would be a mention


_PARSER = _Parser()
_BRACKETS = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_PING = re.compile(r"<(?=@[\w.-]+[|>]|!(?:channel|everyone|group|here)[|>]|!subteam\^)", re.IGNORECASE)
_BARE_PING = re.compile(r"(?<![^\W_]|/)@(?=(?:channel|everyone|here)(?![^\W_]|/))", re.IGNORECASE)
_INVISIBLE = "\N{ZERO WIDTH SPACE}"
_FENCE = re.compile(r" *(`{3,}|~{3,})([^`]*)$")
_LINE_START = re.compile(r"#{1,6} |(?:> ?)? *(?:[-*+] )?")
_MRKDWN_MARKS = {"strong": "*", "em": "_", "s": "~"}


def as_typed(text: str) -> str:
    resolved = _BRACKETS.sub(lambda match: _resolve(match[1], match[2] or ""), text)
    return resolved.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _resolve(target: str, label: str) -> str:
    if target[0] in "@#":
        return target[0] + (label.removeprefix(target[0]) or target[1:])
    if target[0] == "!":
        return label or f"@{target[1:]}"
    bare = re.sub(r"^\w+:(//)?", "", target)
    if target.startswith("https:") and _is_short_for(label, bare):
        return target
    # Slack makes links of things like `main.py`, and keeps what was typed as the label.
    if label in (target, bare) or (label and target.startswith("tel:")):
        return label
    return f"{label} ({target})" if label else target


def _is_short_for(label: str, address: str) -> bool:
    """As Slack shows a pasted link: without its scheme, and perhaps with parts left out."""
    start = re.split(r"…|\.\.\.", label)[0].removeprefix("www.")
    return "." in start and address.removeprefix("www.").startswith(start)


def without_pings(markdown: str) -> str:
    """It looks the same and notifies nobody.

    A real mention such as `<!here>` is broken in code too, because Slack may not agree with us on where code ends.
    """
    markdown = _PING.sub(f"<{_INVISIBLE}", markdown)
    pieces = _prose_and_code(markdown)
    return "".join(_BARE_PING.sub(f"@{_INVISIBLE}", prose) + code for prose, code in pieces)


def _prose_and_code(markdown: str) -> Iterator[tuple[str, str]]:
    """Code runs from some backticks to the next run of as many."""
    runs = list(re.finditer("`+", markdown))
    last = {run[0]: run for run in runs}
    done, opening = 0, None
    for run in runs:
        if not opening:
            opening = None if last[run[0]] is run else run
        elif run[0] == opening[0]:
            yield markdown[done : opening.start()], markdown[opening.start() : run.end()]
            done, opening = run.end(), None
    yield markdown[done:], ""


def escape(text: str) -> str:
    """For the fields in which Slack reads its markup."""
    return without_pings(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def to_plain(markdown: str) -> str:
    blocks = (block.children or [block] for block in _PARSER.blocks(markdown))
    return " ".join("".join(map(_words, tokens)) for tokens in blocks)


def to_mrkdwn(line: str) -> str:
    """One line of Markdown in Slack's older dialect, which is all that small print takes."""
    return "".join(map(_mrkdwn, _PARSER.spans(line)))


def all_to_mrkdwn(markdown: str) -> str:
    """The same for any text, where Slack takes no Markdown. It has no lists or tables, so their lines stay as typed."""
    lines, fence = [], ""
    for line in markdown.splitlines():
        marker = _FENCE.match(line)
        if marker and (not fence or (marker[1].startswith(fence) and not marker[2].strip())):
            fence = "" if fence else marker[1]
            lines.append("```")
        elif fence:
            lines.append(escape(line).replace("```", f"`{_INVISIBLE}``"))
        elif start := _LINE_START.match(line):
            words = to_mrkdwn(line[start.end() :])
            lines.append(f"*{words}*" if "#" in start[0] else re.sub("[-*+]", "•", start[0]) + words)
    return "\n".join(lines)


def _words(token: Token) -> str:
    return " " if token.type.endswith("break") else token.content


def _mrkdwn(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{escape(token.content)}`"
    if token.type == "link_open":
        return f"<{escape(str(token.attrs['href']))}|"
    if token.type == "link_close":
        return ">"
    return _MRKDWN_MARKS.get(token.tag) or escape(_words(token))

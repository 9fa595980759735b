"""Telling code from comments and strings, in a hunk that may begin in the middle of either."""

import re
from functools import cache

from gateway.projects.honesty.diff import Line
from gateway.projects.honesty.languages import Language
from gateway.projects.honesty.patterns import NEVER, has


def code_of(lines: list[Line], language: Language, is_at_top: bool) -> list[str]:
    """For each line: no indent, no comment, and `""` for each string."""
    tokens, ends = _tokens(language), dict(language.blocks)
    found: list[str] = []
    end, is_sure = "", is_at_top
    for line in lines:
        text, code, at = line.text.lstrip(), "", 0
        while at < len(text):
            if end:
                if (at := text.find(end, at)) < 0:
                    break
                at, end = at + len(end), ""
            elif not (token := tokens.search(text, at)):
                code += text[at:]
                break
            else:
                code, at = code + text[at : token.start()], token.end()
                if token.lastgroup == "comment":
                    break
                if token.lastgroup == "block":
                    end = ends[token[0]]
                    continue
                if token.lastgroup == "long":
                    if is_sure or _opens(code, text[at:], found[-1] if found else "", line):
                        end = token[0]
                    else:
                        found, code = [""] * len(found), ""
                    is_sure = True
                code += '""'
        found.append(code.strip())
    return found


def _opens(before: str, after: str, above: str, line: Line) -> bool:
    """The first long quote of a hunk looks the same whether it opens a string or closes one."""
    if before:
        return has(r"(?:[=(,:\[]|\breturn|\.each) ?[rbfRBF]{0,2}$|^[rbf]{1,2}$", before[-12:]) or after[:1].isalnum()
    if after:
        return after[0] not in "),;."
    return above.endswith((":", "(", ",", "=")) or line.is_changed


@cache
def _tokens(language: Language) -> re.Pattern[str]:
    # Go's build constraints are code, though written as comments; in a shell `$#` is no comment.
    comment = r"(?<!\S)#" if language.comment == "#" else r"(?<![\\:])//(?!go:build)"
    blocks = "|".join(rf"(?<!\S){re.escape(start)}" for start, _ in language.blocks) or NEVER
    long = "|".join(language.long_quotes) or NEVER
    # A string that is never closed takes the rest of the line, so that nothing is scanned twice.
    strings = "|".join(rf"{quote}(?:[^{quote}\\]|\\.)*+{quote}?" for quote in language.quotes)
    return re.compile(rf"(?P<comment>{comment})|(?P<block>{blocks})|(?P<long>{long})|{strings}")

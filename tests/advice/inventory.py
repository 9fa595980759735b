"""Every text in the source that names a command. `python -m tests.advice.inventory` lists them."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLANK = "\N{OPEN BOX}"
"""Stands for whatever is filled in as the program runs."""
_IN_CHAT = re.compile(r"""(?:^|(?<=[`("]))!([a-z][^`\n"]*)|(?<=\s)!([a-z]+)""")
_IN_A_SHELL = re.compile(r"""(?:^|`|: |(?:[Rr]un|with|what|by) )patchbay ([a-z-][^`\n"]*)""")


@dataclass(frozen=True)
class Mention:
    where: str
    text: str
    is_button: bool = False

    @property
    def chat_commands(self):
        return [self.text] if self.is_button else ["".join(groups) for groups in _IN_CHAT.findall(self.text)]

    @property
    def shell_commands(self):
        return _IN_A_SHELL.findall(self.text)


def mentions():
    found = []
    for package in ("adapters", "bindings", "gateway"):
        for path in sorted((ROOT / package).rglob("*.py")):
            if "node_modules" not in path.parts:
                found += _in_python(path)
    for folder in ("gateway/web/dashboard/page", "adapters/vscode/extension/src"):
        for path in sorted((ROOT / folder).glob("*.[jt]s")):
            for number, line in enumerate(path.read_text().splitlines(), 1):
                texts = re.findall(r'"([^"]*)"', line)
                found += [Mention(f"{path.relative_to(ROOT)}:{number}", text) for text in texts]
    return [each for each in found if each.chat_commands or each.shell_commands]


def _in_python(path):
    if not re.search("![a-z]|patchbay |command=", source := path.read_text()):
        return
    tree, passed = ast.parse(source), set()
    buttons = {node.value for node in ast.walk(tree) if isinstance(node, ast.Call) for node in _button_of(node)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):  # a docstring
            passed.add(node.value)
        elif node not in passed and (text := _text_of(node)):
            passed.update(ast.iter_child_nodes(node))
            yield Mention(f"{path.relative_to(ROOT)}:{node.lineno}", text, node in buttons and text[0] != BLANK)


def _button_of(call):
    return [each for each in call.keywords if each.arg == "command" and getattr(call.func, "id", "") == "Action"]


def _text_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(_text_of(part) or BLANK for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


if __name__ == "__main__":
    for mention in mentions():
        print(mention.where, repr(mention.text))

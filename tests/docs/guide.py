"""What docs/reference/adapters.md shows and promises."""

import re

from tests.docs.pages import ROOT

PAGE = (ROOT / "docs/reference/adapters.md").read_text()
EXAMPLES = dict(re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
"""Each code block that begins with a file's name."""
PUBLIC = {
    (module, name)
    for module, names in re.findall(r"^\| `(\S+)` \| (.*) \|$", PAGE.partition("## What is public")[2], re.MULTILINE)
    for name in re.findall(r"\w+", names)
}

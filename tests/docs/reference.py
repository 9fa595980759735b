"""`make docs`: writes the generated end of each reference page from the code."""

from tests.docs.commands import commands
from tests.docs.limits import limits
from tests.docs.pages import REFERENCE
from tests.docs.routes import routes
from tests.docs.settings import settings

MARK = "<!-- `make docs` writes the rest of this page from the code. -->"
PAGES = {"settings.md": settings, "commands.md": commands, "limits.md": limits, "api.md": routes}


def fresh(page):
    written = (REFERENCE / page).read_text().partition(MARK)[0]
    return "\n\n".join([written.rstrip(), MARK, *filter(None, PAGES[page]())]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (REFERENCE / page).write_text(fresh(page))

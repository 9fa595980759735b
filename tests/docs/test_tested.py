import re

import pytest

from adapters.opencode.programs import OPENCODE
from tests.docs.pages import ROOT
from tests.releases.programs import FIT
from tests.support.acp_agents import PROGRAMS
from tests.support.browser_programs import CODE_SERVER
from tests.support.forge_programs import GITEA

PAGE = (ROOT / "docs/design/tested.md").read_text()


@pytest.mark.parametrize("program", [OPENCODE, *FIT, *PROGRAMS.values(), GITEA, CODE_SERVER], ids=lambda it: it.label)
def test_the_page_names_the_version_that_the_tests_install(program):
    assert re.split("[@=]", program.npm or program.conda)[-1] in PAGE

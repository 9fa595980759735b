import pytest

from tests.docs.pages import REFERENCE
from tests.docs.reference import PAGES, fresh


@pytest.mark.parametrize("page", PAGES)
def test_a_reference_page_says_what_the_code_says(page):
    assert (REFERENCE / page).read_text() == fresh(page), f"{page} is stale. Run `make docs`, and commit it."

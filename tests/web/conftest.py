"""One browser for all the tests, and for each a cluster of the system tests."""

import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "system")]
pytest.register_assert_rewrite("browser")

from system.conftest import cluster, site  # noqa: E402, F401
from browser import Page, start_chromium  # noqa: E402
from serving import serving  # noqa: E402


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def visit(chromium, cluster):  # noqa: F811
    """Serves the cluster, which is up by then, and opens a place in the page as its owner."""
    with ExitStack() as stack:
        def open_page(place="", signed_in=True, **emulated):
            url = stack.enter_context(serving(cluster))
            page = Page(chromium)
            page.emulate(**emulated)
            page.open(url, place)
            stack.callback(page.leave)
            page.token = cluster.out("sluice", "token").strip()
            if signed_in:
                page.sign_in(page.token)
            return page

        yield open_page

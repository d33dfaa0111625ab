"""The clusters of the system tests."""

import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "system")]

from system.conftest import cluster, postgres  # noqa: E402, F401

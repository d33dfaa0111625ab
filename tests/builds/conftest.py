"""The manual's examples that build the whole project, each in a clone of HEAD."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "system"))

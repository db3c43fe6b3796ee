import json
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def build():
    return Path(os.environ["KOPIX_BUILD"])


@pytest.fixture(scope="module")
def source(build):
    return Path(json.loads((build / "meson-info/meson-info.json").read_text())["directories"]["source"])

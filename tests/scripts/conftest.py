import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def script(tmp_path):
    """Runs a script on results with these cases: each a name, and the figures that differ from the usual."""

    def run(name, cases, *arguments):
        usual = {
            "real_time": 100.0,
            "of_copy": 0.92,
            "GB_per_s": 2700.0,
            "vs_peer": 4.0,
            "label": "peer: plain kernel",
        }
        listed = [
            usual | figures | {"name": f"{case}/iterations:20/manual_time"} for case, figures in cases.items()
        ]
        results = tmp_path / "results.json"
        results.write_text(json.dumps({"context": {"device": "A <card>"}, "benchmarks": listed}))
        command = [sys.executable, "-B", Path(__file__).parents[2] / "scripts" / name, results, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False, cwd=tmp_path)

    return run

#!/usr/bin/env python3
"""Rewrites the manual's table of steps from what the tool declares."""

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import TypedDict

HEADING = "| Step | Does | Options | Result type |\n|---|---|---|---|\n"


class Option(TypedDict):
    name: str
    value: str
    required: bool


class Step(TypedDict):
    name: str
    summary: str
    options: list[Option]
    result: str


def usage_of(option: Option) -> str:
    usage = f"--{option['name']} {option['value']}".strip()
    return f"`{usage}`" if option["required"] else f"`[{usage}]`"


def row_of(step: Step) -> str:
    cells = [f"`{step['name']}`", step["summary"], " ".join(map(usage_of, step["options"])), step["result"]]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", nargs="?", default="build/cli/kopix")
    parser.add_argument("manual", nargs="?", type=Path, default=Path("docs/tool.md"))
    arguments = parser.parse_args()
    steps: list[Step] = json.loads(subprocess.check_output([arguments.tool, "steps"]))["steps"]
    table = HEADING + "".join(map(row_of, steps))
    text, found = re.subn(re.escape(HEADING) + r"(\|.*\n)*", lambda _: table, arguments.manual.read_text())
    if found != 1:
        parser.error(f"{arguments.manual} must have one table of steps, but has {found}")
    arguments.manual.write_text(text)


if __name__ == "__main__":
    main()

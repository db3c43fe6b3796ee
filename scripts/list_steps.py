#!/usr/bin/env python3
"""Rewrites the manual's table of steps, and Python's stubs of them, from what the tool declares."""

import argparse
import json
import re
import subprocess
from pathlib import Path
from typing import TypedDict

HEADING = "| Step | Does | Options | Result type |\n|---|---|---|---|\n"


STUB_HEADING = """# scripts/list_steps.py writes this file.
# ruff: noqa: RUF022
# fmt: off
from collections.abc import Sequence
from typing import Any, Literal

from kopix._libraries import Array

"""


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


def annotation_of(value: str) -> str:
    """Python's type for what the tool's help calls a value."""
    if "RxC" in value or "," in value or value == "TAPS":
        return "float | Sequence[float] | Array"
    if "f32" in value:
        return "object"
    if "|" in value and value.islower():
        return f"Literal[{', '.join(json.dumps(word) for word in value.split('|'))}]"
    kinds = {"": "bool", "NUMBER": "float", "ANGLE": "float", "SLICE": "int | slice", "A:B": "int | slice"}
    return "Array" if "FILE" in value else kinds.get(value, "int")


def stub_of(step: Step) -> str:
    keywords = [
        f"{option['name'].replace('-', '_')}: {annotation_of(option['value'])}"
        + ("" if option["required"] else " | None = ...")
        for option in step["options"]
    ]
    keywords.append("axes: str | None = ...")
    if step["result"] != "none":
        keywords.append("out: Array = ...")
    if step["name"] == "align":
        keywords.append("return_shifts: bool = ...")
    lines = "".join(f"    {parameter},\n" for parameter in ["array: Array", "*", *keywords])
    return f"def {step['name'].replace('-', '_')}(\n{lines}) -> Any: ...\n"


def stubs_of(steps: list[Step]) -> str:
    names = "".join(f'    "{step["name"].replace("-", "_")}",\n' for step in steps if step["name"] != "fft")
    return STUB_HEADING + f"__all__ = [\n{names}]\n\n" + "".join(map(stub_of, steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", nargs="?", default="build/cli/kopix")
    parser.add_argument("manual", nargs="?", type=Path, default=Path("docs/tool.md"))
    parser.add_argument("stubs", nargs="?", type=Path, default=Path("python/kopix/steps.pyi"))
    arguments = parser.parse_args()
    declared: dict[str, list[Step]] = json.loads(subprocess.check_output([arguments.tool, "steps"]))
    arguments.stubs.write_text(stubs_of(declared["steps"] + declared["commands"]))
    table = HEADING + "".join(map(row_of, declared["steps"]))
    text, found = re.subn(re.escape(HEADING) + r"(\|.*\n)*", lambda _: table, arguments.manual.read_text())
    if found != 1:
        parser.error(f"{arguments.manual} must have one table of steps, but has {found}")
    arguments.manual.write_text(text)


if __name__ == "__main__":
    main()

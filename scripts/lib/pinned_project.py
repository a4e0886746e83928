"""Prints a pyproject.toml for scripts/lock: one that needs exactly today's pins, or with --free the project's needs."""

import json
import sys
import tomllib
from pathlib import Path

real = tomllib.loads(Path("pyproject.toml").read_text())
if "--free" in sys.argv:
    needs, dev = real["project"]["dependencies"], real["dependency-groups"]["dev"]
else:
    lines = Path("requirements/dev.txt").read_text().splitlines()
    needs, dev = [line.rstrip(" \\") for line in lines if not line.startswith(" ")], []

print(f"""[project]
name = "maiterm"
version = "0"
requires-python = {json.dumps(real["project"]["requires-python"])}
dependencies = {json.dumps(needs)}

[dependency-groups]
dev = {json.dumps(dev)}""")

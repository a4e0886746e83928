"""Installs the pinned agent CLIs and the TypeScript MCP client from npm: `python -m tests.support.agents.install`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

PINNED = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
    "@modelcontextprotocol/sdk": "1.32.3",
    "node": "22.23.3",  # Claude Code asks for a newer one than Debian's
}
FOLDER_VARIABLE = "AGENT_CLIS_FOLDER"


def folder():
    return Path(os.environ.get(FOLDER_VARIABLE) or Path.home() / ".cache" / "maiterm-agents")


def programs():
    return folder() / "node_modules" / ".bin"


def installed_version(package):
    manifest = folder() / "node_modules" / package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


def install():
    if all(installed_version(package) == version for package, version in PINNED.items()):
        return
    if not shutil.which("npm"):
        sys.exit("The tests of real agent CLIs install them with npm. Install Node.js and npm first.")
    folder().mkdir(parents=True, exist_ok=True)
    (folder() / "package.json").write_text(json.dumps({"private": True, "dependencies": PINNED}, indent=2))
    if subprocess.run(["npm", "install", "--no-fund", "--no-audit"], cwd=folder()).returncode:
        sys.exit(f"npm could not install the agent CLIs into {folder()}.")


if __name__ == "__main__":
    install()

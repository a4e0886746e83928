"""Each real CLI as a user would have it set up, but with a dummy key and the mock model."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.agents import offline
from tests.support.repositories import repository


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _update(path, **values):
    _write(path, (json.loads(path.read_text()) if path.exists() else {}) | values)


REFUSAL = "No secrets in prompts, please"


@dataclass(frozen=True)
class Cli:
    home: Path
    project: Path
    model_url: str

    arguments = ()
    compact = "/compact"
    compacted = re.compile("(?i)compacted")
    interrupt = ("Escape",)
    quit = "/quit"
    clear = "/clear"
    has_cards = True
    # Where the folder is not trusted: what each dialog of the start says, and the keys that get past it.
    first_dialogs = ()

    def distrust(self):
        """Undo the trust that `configure` gives the project."""

    def set_up(self):
        """Write the user's configuration, with a hook of their own, and return their environment."""
        assert offline.is_offline(), "Real agent CLIs run only off the network. Use `scripts/test --agents`."
        variables = self.configure()
        # After a reboot, the login shell is where a restart finds these.
        _write(self.home / ".profile", "".join(f"export {name}={value}\n" for name, value in variables.items()))
        return {"HOME": str(self.home), **variables}

    @property
    def own_hook_mark(self):
        return self.home / "own-hook-ran"

    @property
    def own_hook(self):
        return [{"hooks": [{"type": "command", "command": f"touch {self.own_hook_mark}"}]}]

    @property
    def veto(self):
        """While this file exists, the hook that `add_veto` installs refuses each prompt."""
        return self.home / "veto"

    @property
    def veto_hook(self):
        command = f"cat >/dev/null; if [ -e {self.veto} ]; then sleep 1; echo '{REFUSAL}' >&2; exit 2; fi"
        return [{"hooks": [{"type": "command", "command": command}]}]


class Claude(Cli):
    name = "claude"
    needs_permission = 'do:tool Bash {"command": "touch allowed.txt"}'
    question_tool = "AskUserQuestion"
    first_dialogs = (("Yes, I trust this folder", ("Down", "Enter")),)

    def distrust(self):
        _update(self.home / ".claude.json", projects={})

    @property
    def arguments(self):
        return "--permission-mode", "manual", "--settings", json.dumps({"hooks": {"UserPromptSubmit": self.own_hook}})

    def configure(self):
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": ["dummy-key"], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        _write(self.home / ".claude.json", state)
        return {
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": self.model_url,
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        }

    def add_veto(self):
        _update(self.home / ".claude/settings.json", hooks={"UserPromptSubmit": self.veto_hook})

    def submit_with(self, key):
        bindings = [{"context": "Chat", "bindings": {"enter": "chat:newline", key: "chat:submit"}}]
        _write(self.home / ".claude/keybindings.json", {"bindings": bindings})

    def use_worktree(self):
        return "--worktree", "pears"


class Codex(Cli):
    name = "codex"
    needs_permission = (
        'do:tool exec_command {"cmd": "touch allowed.txt", "sandbox_permissions": "require_escalated", '
        '"justification": "a test"}'
    )
    first_dialogs = (("Trust and continue", ("Enter",)), ("Trust all and continue", ("Down", "Enter")))

    def distrust(self):
        repository(self.project)  # it asks about no other folder
        path = self.home / ".codex/config.toml"
        _write(path, path.read_text().partition("[projects.")[0])

    @property
    def arguments(self):
        return "-c", f'hooks.UserPromptSubmit=[{{hooks=[{{type="command",command="touch {self.own_hook_mark}"}}]}}]'

    def configure(self):
        config = [
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics = { enabled = false }",
            "[model_providers.mock]",
            'name = "mock"',
            f'base_url = "{self.model_url}/v1"',
            'env_key = "OPENAI_API_KEY"',
            'wire_api = "responses"',
            f'[projects."{self.project}"]',
            'trust_level = "trusted"',
        ]
        _write(self.home / ".codex" / "config.toml", "\n".join(config) + "\n")
        return {"OPENAI_API_KEY": "dummy-key"}

    def add_veto(self):
        _write(self.home / ".codex/hooks.json", {"hooks": {"UserPromptSubmit": self.veto_hook}})

    def submit_with(self, key):
        path = self.home / ".codex/config.toml"
        keymap = f'[tui.keymap]\ncomposer.submit = "{key.replace("+", "-")}"\neditor.insert_newline = "enter"\n'
        _write(path, path.read_text().partition("[tui.keymap]")[0] + keymap)

    def use_worktree(self):
        return ("--worktree",)


class Gemini(Cli):
    name = "gemini"
    arguments = ("--model", "gemini-2.5-pro")  # with none, it first asks a model which to use
    compact = "/compress"
    compacted = re.compile("history compressed|not beneficial|did not reduce")
    needs_permission = 'do:tool run_shell_command {"command": "touch allowed.txt"}'
    has_cards = False
    first_dialogs = (("Trust folder", ("Enter",)),)

    def distrust(self):
        _write(self.home / ".gemini" / "trustedFolders.json", {})

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "hooks": {"BeforeAgent": self.own_hook},
        }
        _write(self.home / ".gemini" / "settings.json", settings)
        _write(self.home / ".gemini" / "trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        return {"GEMINI_API_KEY": "dummy-key", "GOOGLE_GEMINI_BASE_URL": self.model_url}

    def add_veto(self):
        _update(self.home / ".gemini/settings.json", hooks={"BeforeAgent": self.veto_hook})

    def submit_with(self, key):
        changes = [("input.newline", "enter"), ("-input.newline", key), ("input.submit", key)]
        _write(self.home / ".gemini/keybindings.json", [{"command": command, "key": each} for command, each in changes])

    def use_worktree(self):
        _update(self.home / ".gemini/settings.json", experimental={"worktrees": True})
        return "-w", "pears"


class Opencode(Cli):
    name = "opencode"
    interrupt = ("Escape", "Escape")
    compacted = re.compile("MOCK-ASIDE\\s+▣ +Compaction")
    quit = "/exit"
    clear = "/new"
    needs_permission = 'do:tool bash {"command": "touch allowed.txt", "description": "a test"}'
    question_tool = "question"

    def configure(self):
        plugin = self.home / "own-plugin.js"
        mark = f"Bun.write({json.dumps(str(self.own_hook_mark))}, '')"
        _write(plugin, f"export const Own = async () => ({{'chat.message': async () => {{ await {mark}; }}}});")
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model_url}/v1", "apiKey": "dummy-key"},
            "models": {"m": {}},
        }
        config = {
            "model": "mock/m",
            "provider": {"mock": provider},
            "permission": {"bash": "ask"},
            "plugin": [plugin.as_uri()],
        }
        folder = self.home / ".config" / "opencode"
        _write(folder / "opencode.json", config)
        # Or it would try for over a minute to fetch this package before it loads any plugin.
        _write(folder / "package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})
        (folder / "node_modules").mkdir(exist_ok=True)
        switched_off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{feature}": "1" for feature in switched_off}

    def add_veto(self):
        refuse = f"if (await Bun.file({json.dumps(str(self.veto))}).exists()) throw new Error('{REFUSAL}');"
        plugin = f"export const Veto = async () => ({{'chat.message': async () => {{ {refuse} }}}});"
        _write(self.home / ".config/opencode/plugins/veto.js", plugin)

    def submit_with(self, key):
        keybinds = {"input_newline": "return", "input_submit": key.replace("enter", "return")}
        _write(self.home / ".config/opencode/tui.json", {"keybinds": keybinds})

    def use_worktree(self):
        """It makes none itself, and takes a folder to begin in."""
        subprocess.run(["git", "worktree", "add", "-q", "../pears"], cwd=self.project, check=True)
        return ("../pears",)


CLIS = {cli.name: cli for cli in (Claude, Codex, Gemini, Opencode)}

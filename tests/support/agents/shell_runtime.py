"""A user's own runtime, whose agent is `sh`. Tests copy it into a data folder as runtimes/shell.py."""

from maiterm.host.runtimes.base import Arguments, Box, Command, Reading, Runtime


class Shell(Runtime):
    name = "shell"
    label = "Shell"
    program = "sh"
    credential_variables = ("MODEL_KEY",)

    def version(self, executable, environment):
        return ""

    def split_arguments(self, arguments):
        return Arguments(tuple(arguments))

    def command(self, launch):
        return Command([launch.executable, "-c", *launch.arguments])

    def resume_arguments(self, session_id):
        return []

    def has_session(self, session_id, *, folder, environment):
        return False

    def event(self, payload, *, environment):
        return None

    def read(self, screen):
        return Reading(Box.EMPTY if "ready" in screen.text else Box.UNKNOWN)

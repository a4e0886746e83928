"""The `maiterm` command. It never imports Django: a command that needs it execs a management command."""

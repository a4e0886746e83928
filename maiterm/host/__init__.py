"""The terminal host: owns a private tmux server, starts agents in it, and types what the server says is due."""

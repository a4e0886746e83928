"""What the server, the terminal host and the commands all need. Nothing here imports Django."""

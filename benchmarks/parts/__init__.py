"""Each part has `run(folder, options)`."""

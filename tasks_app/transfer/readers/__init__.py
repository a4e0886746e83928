"""One module for each format. Each turns text into records, and none touches the database."""

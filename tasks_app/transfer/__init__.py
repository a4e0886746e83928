"""Tasks in and out: readers of other boards' files, the import that stores what they read, and the export."""

"""The model pages for core's rows."""

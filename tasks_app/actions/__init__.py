"""Every write. Those to tasks go through a Batch, which keeps the derived columns, the log and the signals right."""

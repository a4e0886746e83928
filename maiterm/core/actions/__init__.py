"""Every write to core's rows."""

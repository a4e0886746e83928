"""Every read of core's rows."""

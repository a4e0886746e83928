"""The four tools that agents get."""

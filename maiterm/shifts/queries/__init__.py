"""Every read, with the words that each surface shows."""

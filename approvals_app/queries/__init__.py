"""Every read, with the words and the controls that each surface shows."""

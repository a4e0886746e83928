"""All that maiterm does with git. It never changes the user's checkout, index, stash or branches."""

"""The installable phone page, and the console's page for pairing with it."""

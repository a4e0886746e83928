"""What stands between the network and the apps: origin checks, sign-in, and the base of every socket."""

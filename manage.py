#!/usr/bin/env python3
"""Django's commands, run against the data folder that `maiterm` uses."""

from maiterm.manage import main

if __name__ == "__main__":
    main()

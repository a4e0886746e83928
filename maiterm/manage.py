"""The entry to Django's commands, for manage.py and for the `maiterm` commands that need the database."""

import os
import sys

from django.core.management import execute_from_command_line
from django.db import DatabaseError

from maiterm.common.environment import use_own_settings
from maiterm.common.errors import Refused
from maiterm.core.database import as_refusal
from maiterm.embedded.memory import collect_seldom, import_drf_without_extras, share_one_heap


def main() -> None:
    use_own_settings()
    os.umask(0o077)
    collect_seldom()
    share_one_heap()
    import_drf_without_extras()
    try:
        execute_from_command_line(["manage.py", *sys.argv[1:]])
    except (Refused, DatabaseError) as error:
        if (refusal := as_refusal(error)) is None:
            raise
        sys.exit(f"maiterm: {refusal.message}")


if __name__ == "__main__":
    main()

"""The databases' own indexes of tasks' text, by trigram, so that they serve a search for any part of a word.

They only narrow a search, which finds the same without them. They are made after every migration, and not by one:
SQLite alters a table by copying it, which drops its triggers.
"""

import logging
from typing import Any

from django.db import DatabaseError, connection, connections, transaction
from django.db.models import Q

logger = logging.getLogger(__name__)

MOST_CANDIDATES = 500  # with more, a scan soon fills its page
_MOST_TRIGRAMS = 60

_ADD = "INSERT INTO task_text (rowid, title, detail, folded) VALUES (new.id, new.title, new.detail, new.folded);"
_REMOVE = """INSERT INTO task_text (task_text, rowid, title, detail, folded)
    VALUES ('delete', old.id, old.title, old.detail, old.folded);"""
_IS_WHOLE = {
    "sqlite": "SELECT 1 FROM sqlite_master WHERE name = 'task_text_changed'",
    "postgresql": "SELECT 1 FROM pg_indexes WHERE indexname = 'task_text'",
}
_MAKE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE IF NOT EXISTS task_text USING fts5(title, detail, folded,
            content=tasks_app_task, content_rowid=id, tokenize=trigram, detail=none, columnsize=0)""",
        "INSERT INTO task_text (task_text) VALUES ('rebuild')",
        f"CREATE TRIGGER task_text_added AFTER INSERT ON tasks_app_task BEGIN {_ADD} END",
        f"CREATE TRIGGER task_text_removed AFTER DELETE ON tasks_app_task BEGIN {_REMOVE} END",
        f"""CREATE TRIGGER task_text_changed AFTER UPDATE OF title, detail, folded ON tasks_app_task
            BEGIN {_REMOVE} {_ADD} END""",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        """CREATE INDEX task_text ON tasks_app_task
            USING gin (upper(title) gin_trgm_ops, upper(detail) gin_trgm_ops, folded gin_trgm_ops)""",
    ],
}


def make(*, using: str, **_: Any) -> None:
    database = connections[using]
    try:
        with transaction.atomic(using), database.cursor() as cursor:
            cursor.execute(_IS_WHOLE[database.vendor])
            for statement in [] if cursor.fetchone() else _MAKE[database.vendor]:
                cursor.execute(statement)
    except DatabaseError as error:
        logger.warning("The database cannot index text, so a search will read every task: %s", error)


def candidates(terms: list[str]) -> Q:
    """Keeps at least the tasks that hold all of these. PostgreSQL's planner turns to its index by itself."""
    trigrams = dict.fromkeys(term[at : at + 3] for term in terms for at in range(len(term) - 2))
    if connection.vendor != "sqlite" or not trigrams:
        return Q()
    wanted = " ".join('"{}"'.format(each.replace('"', '""')) for each in list(trigrams)[:_MOST_TRIGRAMS])
    with connection.cursor() as cursor:
        cursor.execute(_IS_WHOLE["sqlite"])
        if not cursor.fetchone():
            return Q()
        cursor.execute("SELECT rowid FROM task_text WHERE task_text MATCH %s LIMIT %s", [wanted, MOST_CANDIDATES + 1])
        ids = tuple(task_id for (task_id,) in cursor.fetchall())
    return Q(pk__in=ids or (0,)) if len(ids) <= MOST_CANDIDATES else Q()

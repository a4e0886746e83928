"""People have not seen the agent's session, so a task that it names by id is shown to them by its title."""

import re
from collections.abc import Iterable

from tasks_app.models import Task
from tasks_app.queries.rows import chunks

# The first branch takes what is numbered by something other than us, and is left as it is.
_MENTION = re.compile(
    r"\b(?:pr|mr|pull request|issue|ticket|build|run)s? #[0-9]+"
    r"|(?:(?<![\w&/#])#|\b(?P<word>task )#?)(?P<id>[1-9][0-9]{0,17})\b(?![.,][0-9])",
    re.IGNORECASE,
)


class Titles:
    """The titles of the tasks that some texts mention, read in one query."""

    def __init__(self, texts: Iterable[str]) -> None:
        ids = {int(found["id"]) for text in texts for found in _MENTION.finditer(text) if found["id"]}
        self._titles = {
            (project_id, task_id): title
            for some in chunks(ids)
            for project_id, task_id, title in Task.objects.filter(pk__in=some).values_list("project_id", "pk", "title")
        }

    def put_in(self, project_id: int, text: str) -> str:
        def titled(found: re.Match[str]) -> str:
            title = self._titles.get((project_id, int(found["id"] or 0)))
            return found[0] if title is None else f"{found['word'] or ''}“{title}”"

        return _MENTION.sub(titled, text)


def with_titles(project_id: int, text: str) -> str:
    return Titles([text]).put_in(project_id, text)

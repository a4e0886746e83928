"""What a shift tells the tasks app about those of its tasks that are in Review, or about to be."""

from django.db.models import QuerySet

from maiterm.shifts.models import Assignment
from maiterm.shifts.planning import Stage
from maiterm.shifts.queries.shifts import under_way, with_their_agents


def kept_in_review(task_ids: list[int]) -> dict[int, str]:
    why = "its shift makes it Done once it is merged. End your turn."
    return dict.fromkeys(_started(task_ids).values_list("number", flat=True), why)


def withheld(task_ids: list[int]) -> set[int]:
    return set(_started(task_ids).exclude(stage=Stage.REVIEWING).values_list("number", flat=True))


def check_results(task_ids: list[int]) -> dict[int, str]:
    return {each.number: _check_words(each) for each in _started(task_ids).select_related("shift")}


def _check_words(assignment: Assignment) -> str:
    if not assignment.commits:
        return f"It changed nothing, so shift {assignment.shift_id} leaves it to you to call it Done."
    then = "and checks the result" if assignment.shift.check_command else "with no check"
    return f"Not checked yet. Once you accept it, shift {assignment.shift_id} merges it {then}."


def _started(task_ids: list[int]) -> QuerySet[Assignment]:
    return (under_way().exclude(stage=Stage.PREPARING) | with_their_agents()).filter(task__in=task_ids)

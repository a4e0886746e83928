"""Shifts and their reports as every surface gets them."""

from collections import Counter
from datetime import datetime
from itertools import pairwise
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework import serializers as fields

from followups_app.times import time_words
from maiterm.common.text import duration, plural
from maiterm.core.actors import Actor
from maiterm.core.api.base import Serializer
from maiterm.core.api.controls import ActionSerializer, OfferingModel
from maiterm.core.controls import Offer, offer
from maiterm.shifts import controls
from maiterm.shifts.cards import SHIFT_LETTER
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import LIVE, Stage, State
from maiterm.shifts.queries.report import HEADINGS, Line, as_markdown, report_of

_MOST_LANES = 300
_TICKS = 5
_TONES = {State.RUNNING: "active", State.PAUSED: "yellow", State.FINISHED: "good", State.STOPPED: "off"}


class ShiftSerializer(OfferingModel):
    id = fields.IntegerField()
    name = fields.CharField(help_text="Its workstream's, or its project's.")
    project = fields.IntegerField(source="project_id")
    project_name = fields.CharField(source="project.name")
    state = fields.ChoiceField(list(map(str, State)))
    tone = fields.SerializerMethodField()
    detail = fields.CharField()
    stops = fields.SerializerMethodField(help_text="Its stop time and its cap, in words.")
    progress = fields.SerializerMethodField(help_text="How far it has got, in words.")
    branch = fields.CharField()
    checkout = fields.CharField()
    agents = fields.SerializerMethodField()
    setup = fields.CharField()
    check = fields.CharField(source="check_command")
    review = fields.BooleanField()
    until = fields.DateTimeField(allow_null=True)
    max_tasks = fields.IntegerField(allow_null=True)
    created_at = fields.DateTimeField()
    ended_at = fields.DateTimeField(allow_null=True)

    def offer(self, actor: Actor, shift: Shift) -> Offer:
        return offer(controls.SHIFT_CONTROLS, actor, shift, shift.pk, letter=SHIFT_LETTER)

    def get_tone(self, shift: Shift) -> str:
        return "yellow" if shift.detail else _TONES[State(shift.state)]

    def get_stops(self, shift: Shift) -> str:
        limits = [f"at {time_words(shift.until, shift.host)}"] if shift.until else []
        limits += [f"after {plural(shift.max_tasks, 'task')}"] if shift.max_tasks else []
        return f"It starts no more {' or '.join(limits)}." * bool(limits)

    def get_agents(self, shift: Shift) -> list[str]:
        return [str(pool) for pool in shift.pools.order_by("pk")]

    def get_progress(self, shift: Shift) -> str:
        if not (shift.begun or shift.ended_at):
            return "checking its first commit"
        stages = Counter(shift.assignments.filter(superseded=False).values_list("stage", flat=True))
        counts = {"under way": sum(stages[stage] for stage in LIVE), "failed": stages[Stage.FAILED]}
        return ", ".join([f"{stages[Stage.DONE]} done", *(f"{n} {words}" for words, n in counts.items() if n)])


class LineSerializer(Serializer):
    task = fields.IntegerField()
    title = fields.CharField()
    words = fields.CharField()
    tab = fields.IntegerField(allow_null=True)
    actions = ActionSerializer(many=True)


class SectionSerializer(Serializer):
    key = fields.CharField()
    heading = fields.CharField()
    lines = LineSerializer(many=True)


class SpanSerializer(Serializer):
    activity = fields.CharField(help_text="working, waiting, stalled or checking.")
    start = fields.FloatField(help_text="In percent of the shift so far.")
    length = fields.FloatField()
    words = fields.CharField()


class LaneSerializer(Serializer):
    task = fields.IntegerField()
    title = fields.CharField()
    runtime = fields.CharField()
    words = fields.CharField(help_text="All its spans, for who cannot see them.")
    spans = SpanSerializer(many=True)


class ReportSerializer(Serializer):
    text = fields.CharField(help_text="All of it, as Markdown.")
    summary = fields.CharField()
    checked = fields.CharField()
    totals = fields.CharField()
    output = fields.CharField(help_text="Of the command that kept it from beginning.")
    sections = SectionSerializer(many=True)
    timeline = LaneSerializer(many=True, help_text="The latest 300 tasks that it took.")
    ticks = fields.ListField(child=fields.CharField(), help_text="Times of day, evenly along the timeline.")


def render_shift(user: User, shift: Shift) -> dict[str, Any]:
    return dict(ShiftSerializer(shift, context={"user": user}).data)


def render_report(user: User, shift: Shift) -> dict[str, Any]:
    def line(found: Line) -> dict[str, Any]:
        offered = [controls.including(found.needs_word)] if found.needs_word else []
        known = {name: getattr(found, name) for name in ("task", "title", "words", "tab")}
        return known | {"actions": offer(offered, Actor.human(user), shift, shift.pk)["actions"]}

    report = report_of(shift)
    return {
        "text": as_markdown(shift, report),
        "summary": report.summary,
        "checked": report.checked,
        "totals": report.totals,
        "output": shift.output,
        "sections": [
            {"key": key, "heading": HEADINGS[key], "lines": list(map(line, lines))}
            for key, lines in report.sections.items()
            if lines
        ],
    } | _timeline(shift)


def _timeline(shift: Shift) -> dict[str, Any]:
    assignments = list(shift.assignments.select_related("pool").order_by("-pk")[:_MOST_LANES])[::-1]
    moments = [at for each in assignments for _, at in each.timeline]
    end = max([(shift.ended_at or timezone.now()).timestamp(), *moments])
    start = min(moments, default=end)

    seconds = max(end - start, 1)

    def span(activity: str, began: float, until: float) -> dict[str, Any]:
        place = {"start": began - start, "length": until - began}
        words = f"{activity} for {duration(until - began)}"
        return {"activity": activity, "words": words} | {name: round(100 * s / seconds, 2) for name, s in place.items()}

    def lane(each: Assignment) -> dict[str, Any]:
        pairs = pairwise([*map(tuple, each.timeline), ("", end)])
        spans = [span(activity, began, until) for (activity, began), (_, until) in pairs if activity]
        words = ", ".join(found["words"] for found in spans)
        return {"task": each.number, "title": each.title, "runtime": each.pool.runtime, "words": words, "spans": spans}

    zone, style = timezone.get_current_timezone(), "%H:%M:%S" if seconds < 600 else "%H:%M"
    ticks = [datetime.fromtimestamp(start + seconds * n / (_TICKS - 1), zone).strftime(style) for n in range(_TICKS)]
    return {"timeline": list(map(lane, assignments)), "ticks": ticks}

import functools
import json
import re
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from maiterm.common.text import brief_duration, plural
from maiterm.console.markdown import WHOLE_IN_A_LIST, as_html, opening_as_html
from maiterm.console.navigation import Navigation

register = template.Library()


@register.simple_tag
@functools.cache
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("console/icons.svg"), name
    )


@register.simple_tag
def api(method: str, *path: object, **body: object) -> SafeString:
    """The attributes by which a button or a form makes a REST call: `{% api "POST" "tasks" task.id "start" %}`."""
    attributes = [("api", f"{method} {'/'.join(str(part).strip('/') for part in path)}/")]
    if body:
        attributes.append(("body", json.dumps(body)))
    return format_html_join(" ", 'data-{}="{}"', attributes)


@register.simple_tag
def query_link(changes: dict[str, object] | None = None, **more: object) -> SafeString:
    """The attributes of a link that changes part of this page's query, and keeps the rest."""
    return format_html('href="?{}" data-query', urlencode((changes or {}) | more))


@register.simple_tag
def task_link(task_id: int) -> SafeString:
    return query_link(task=task_id)


@register.simple_tag
def fill(**values: object) -> SafeString:
    """What a button puts into the dialog that it opens."""
    return format_html('data-fill="{}"', json.dumps(values))


@register.filter
def lines(text: str) -> list[str]:
    """Split where a shell would, and with nothing left out."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@register.filter
def listed(value: object) -> list[object]:
    return [value]


@register.filter
def counted(count: int, noun: str) -> str:
    return plural(count, noun)


@register.filter
def actor(logged: str) -> SafeString:
    """`agent:claude`, as a note's author is shown."""
    kind, _, name = logged.partition(":")
    return format_html("<strong>{}</strong> {}", name, kind)


@register.filter
def to_json(value: object) -> str:
    return json.dumps(value)


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(as_html(text))


@register.simple_tag
def detail_in_a_list(task: dict[str, Any]) -> SafeString:
    rest = format_html("<p><a {}>Read all of it</a></p>", task_link(task["id"]))
    return mark_safe(opening_as_html(task["detail"]) + rest * (len(task["detail"]) > WHOLE_IN_A_LIST))


@register.filter
def ago(moment: datetime | str) -> SafeString:
    at = timezone.localtime(datetime.fromisoformat(moment) if isinstance(moment, str) else moment)
    seconds = (timezone.now() - at).total_seconds()
    words = "just now" if seconds < 60 else f"{brief_duration(seconds).split()[0]} ago"
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), f"{at:%Y-%m-%d %H:%M %Z}", words)


@register.filter
def lasted(since: datetime) -> SafeString:
    seconds = (timezone.now() - since).total_seconds()
    words = "<1m" if seconds < 60 else brief_duration(seconds)
    return format_html('<time title="Since {}">{}</time>', f"{timezone.localtime(since):%Y-%m-%d %H:%M %Z}", words)


@register.simple_tag(takes_context=True)
def navigation(context: Any) -> Navigation | None:
    request = context.get("request")
    return Navigation(request) if request and request.user.is_staff else None

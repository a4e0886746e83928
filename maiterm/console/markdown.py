"""Markdown that an agent wrote, as HTML that runs nothing and fetches nothing."""

import time
from functools import lru_cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.tasklists import tasklists_plugin

_SECONDS = 0.1  # of CPU; some texts take the parser minutes
WHOLE_IN_A_LIST, _OPENING = 2000, 300  # characters

# With images off, one is left as a link. The parser itself refuses javascript:, vbscript:, file: and data: links.
_parser = MarkdownIt("js-default", {"breaks": True, "linkify": True}).disable("image").use(tasklists_plugin)
assert _parser.linkify
_parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # setup.py and README.md are files, not hosts


def _restrain(state: StateCore) -> None:
    for block in state.tokens:
        block.attrs.pop("style", None)  # a table's alignment, which the Content-Security-Policy would refuse
        for token in block.children or []:
            if token.type == "link_open":
                token.attrs |= {"rel": "noopener noreferrer", "target": "_blank", "title": token.attrs["href"]}


def _mind_the_time(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that matches nothing. The parser tries it at every step."""
    if time.thread_time() > state.env["deadline"]:
        raise TimeoutError
    return False


_parser.core.ruler.push("restrain", _restrain)
_parser.block.ruler.before("table", "time", _mind_the_time, {"alt": ["paragraph", "reference", "blockquote", "list"]})
_parser.inline.ruler.before("text", "time", _mind_the_time)


def as_html(text: str) -> str:
    try:
        html: str = _parser.render(text, {"deadline": time.thread_time() + _SECONDS})
    except TimeoutError:
        return f'<p class="prose">{escape(text)}</p>'
    return html


def opening_as_html(text: str) -> str:
    """For a list of many, which is drawn again at every change."""
    return _remembered(text if len(text) <= WHOLE_IN_A_LIST else f"{text[:_OPENING]}…")


_remembered = lru_cache(256)(as_html)

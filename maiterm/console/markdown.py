"""Markdown that an agent wrote, as HTML that runs nothing and fetches nothing."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from mdit_py_plugins.tasklists import tasklists_plugin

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


_parser.core.ruler.push("restrain", _restrain)


def as_html(text: str) -> str:
    html: str = _parser.render(text)
    return html

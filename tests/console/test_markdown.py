import gc

import pytest

from maiterm.console.markdown import as_html


@pytest.fixture(autouse=True)
def _no_collections():
    """A full collection of a test worker's heap takes more CPU than the parser is allowed."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize(
    ("text", "never"),
    [
        ("<script>alert(1)</script>", "<script"),
        ("<img src=x onerror=alert(1)>", "<img"),
        ("![tracker](https://example.invalid/pixel.png)", "<img"),
        ("[click](javascript:alert(1))", "<a"),
        ("[click](JaVaScRiPt&#58;alert(1))", "<a"),
        ("| a |\n|--:|\n| 1 |", "style"),
    ],
)
def test_a_detail_runs_nothing_and_fetches_nothing(text, never):
    assert never not in as_html(text)


def test_a_detail_keeps_its_formatting_and_a_link_shows_where_it_goes():
    html = as_html("**Grams**, see [the docs](https://example.invalid/a 'Trust me')\n\n- `tare`")
    assert "<strong>Grams</strong>" in html
    assert "<li><code>tare</code></li>" in html
    assert 'title="https://example.invalid/a" rel="noopener noreferrer"' in html


def test_a_checklist_and_a_bare_link_render_and_a_file_name_stays_text():
    html = as_html("- [x] <b>Read</b> setup.py\n- [ ] See https://example.invalid/a.")
    assert (html.count('type="checkbox"'), html.count("checked="), html.count("disabled=")) == (2, 1, 2)
    assert (html.count("<a "), "<b>" in html) == (1, False)
    assert 'href="https://example.invalid/a" rel="noopener noreferrer"' in html


def test_a_text_that_takes_the_parser_too_long_is_shown_plain():
    assert as_html("![" * 30_000 + "<b>") == f'<p class="prose">{"![" * 30_000}&lt;b&gt;</p>'

import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maiterm.common import limits, text
from maiterm.common.environment import scrubbed
from maiterm.common.errors import Refused
from maiterm.common.logs import NoSecrets


@given(st.text())
def test_printable_text_holds_no_control_but_tab_and_newline(anything):
    assert not [
        char for char in text.printable(anything) if (char < " " or "\x7f" <= char <= "\x9f") and char not in "\t\n"
    ]


def test_names_match_across_case_spacing_and_unicode_forms():
    assert text.match_key("  Cafe\u0301\tSTRASSE ") == text.match_key("café straße")
    assert text.match_key("cafe") != text.match_key("café")


@pytest.mark.parametrize(
    ("seconds", "words"), [(45, "45 s"), (59.6, "1 min"), (10_500, "2 h 55 min"), (7200, "2 h"), (273_600, "3 d 4 h")]
)
def test_a_duration_has_its_two_largest_units(seconds, words):
    assert text.duration(seconds) == words


@pytest.mark.parametrize(("given_as", "meant"), [(42, 42), (" #42", 42), ("4 2", None), ("-1", None), ("9" * 19, None)])
def test_an_id_is_read_with_or_without_its_mark(given_as, meant):
    assert text.parse_id(given_as) == meant


@pytest.mark.parametrize(("value", "cause"), [("é" * 8193, "16 kB"), ("a\x00", "U+0000"), ("\ud83d", "U+D83D")])
def test_text_that_cannot_be_stored_is_refused_with_the_cause(value, cause):
    with pytest.raises(Refused) as refusal:
        limits.PROMPT.check("prompt", value)
    assert cause in refusal.value.message


def test_our_processes_get_none_of_the_callers_secrets_or_settings():
    theirs = ["ANTHROPIC_API_KEY", "DATABASE_URL", "PYTHONPATH", "CELERY_BROKER_URL", "HTTP_PROXY", "MAITERM_TAB_TOKEN"]
    assert set(scrubbed(dict.fromkeys([*theirs, "PATH", "MAITERM_HOME"], "x"))) == {"PATH", "MAITERM_HOME"}


def test_a_log_never_holds_a_token():
    secret = "maiterm_operator_" + "s3cret-_" * 4
    error = ValueError(secret)
    record = logging.LogRecord("", logging.ERROR, "", 0, "GET /sign-in/%s/", (secret,), (ValueError, error, None))
    NoSecrets().filter(record)
    written = logging.Formatter().format(record)
    assert "s3cret" not in written
    assert written.count("maiterm_operator_") == 2

"""Keeps tokens and one-time codes out of every log."""

import logging
import re

# Every secret that maiterm issues has one of these shapes.
_SECRET = re.compile(r"\b(maiterm_[a-z]+_|whsec_)(?:(?<=whsec_)[\w+/]{20,}|[\w-]{20,})")


def redacted(text: str) -> str:
    return _SECRET.sub(r"\1…", text)


class NoSecrets(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = redacted(record.getMessage()), None
        if record.exc_info:
            record.exc_text = redacted(logging.Formatter().formatException(record.exc_info))
        return True

"""The prompts, replies and token counts in each CLI's own log of a conversation."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from maiterm.host.runtimes import files
from maiterm.host.runtimes.base import Said

# What the CLIs put in the user's place: context in tags, a project's instructions, and the mark of an Esc.
_NOT_TYPED = re.compile(r"<[a-z]+[-_ ][a-z_ -]+>|# AGENTS\.md instructions|\[Request interrupted by user")
# These follow a prompt that was logged, and that a hook then kept from the model. A "blocked" one is never logged.
_STOPPED = ("Operation stopped by hook", "Agent execution stopped")
_CLAUDE_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_GEMINI_WINDOW = 2**20

OPENCODE_QUERY = """
    SELECT message.id, message.time_created, message.data, part.data FROM message
    LEFT JOIN part ON part.message_id = message.id AND json_extract(part.data, '$.type') = 'text'
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id"""


def lines_of(logs: Iterable[Path], tail: int) -> Iterator[dict[str, Any]]:
    return chain.from_iterable(files.read_lines(log, offset=-tail) for log in sorted(logs))


def _typed(content: object) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (files.text_of([part]).strip() for part in parts if isinstance(part, dict) and part.get("text"))
    return "\n".join(text for text in texts if not _NOT_TYPED.match(text))


def claude(lines: Iterable[dict[str, Any]]) -> Iterator[Said]:
    """Each block of a reply has a line, and each of those repeats the reply's count of tokens."""
    unanswered = ""
    for line in lines:
        message, attached, at = line.get("message") or {}, line.get("attachment") or {}, line.get("timestamp", "")
        if line.get("isSidechain") or line.get("isMeta") or line.get("isCompactSummary"):
            continue
        if line.get("type") == "user":
            yield Said(prompt=_typed(message.get("content")), at=at, key=(unanswered := line.get("uuid", "")))
        elif attached.get("type") == "queued_command":
            yield Said(prompt=_typed(attached.get("prompt")), at=at)
        elif line.get("type") == "system" and str(line.get("content")).startswith(_STOPPED):
            yield Said(key=unanswered)
        elif line.get("type") == "assistant":
            unanswered = ""
            yield Said(reply=files.text_of(message.get("content")).strip(), at=at)
            tokens = sum((message.get("usage") or {}).get(name) or 0 for name in _CLAUDE_TOKENS)
            yield Said(tokens=tokens, key=message.get("id", ""))


def codex(lines: Iterable[dict[str, Any]]) -> Iterator[Said]:
    for line in lines:
        payload, at = line.get("payload") or {}, line.get("timestamp", "")
        if payload.get("type") == "message" and payload.get("role") == "user":
            yield Said(prompt=_typed(payload["content"]), at=at)
        elif payload.get("type") == "message" and payload.get("role") == "assistant":
            yield Said(reply=files.text_of(payload["content"]).strip(), at=at)
        elif payload.get("type") == "token_count" and (info := payload.get("info")):
            tokens, window = info["last_token_usage"]["total_tokens"], info.get("model_context_window") or 0
            yield Said(tokens=tokens, window=window, key=str(info["total_token_usage"]))  # it repeats a count


def gemini(lines: Iterable[dict[str, Any]]) -> Iterator[Said]:
    """It logs a message again whenever that gains something."""
    unanswered = ""
    for line in lines:
        for message in line.get("$set", {}).get("messages") or [line]:
            key, at = message.get("id", ""), message.get("timestamp", "")
            if message.get("type") == "user":
                unanswered = key
                yield Said(prompt=_typed(message.get("displayContent") or message.get("content")), at=at, key=key)
            elif message.get("type") == "info" and files.text_of(message.get("content")).startswith(_STOPPED):
                yield Said(key=unanswered)
            elif message.get("type") == "gemini":
                unanswered = ""
                reply, tokens = files.text_of(message.get("content")), (message.get("tokens") or {}).get("total", 0)
                yield Said(reply=reply.strip(), at=at, tokens=tokens, window=_GEMINI_WINDOW, key=key)


def opencode(rows: Iterable[Sequence[Any]]) -> Iterator[Said]:
    for key, created, message_json, part_json in rows:
        message, part = json.loads(message_json), json.loads(part_json or "{}")
        text = "" if part.get("synthetic") else part.get("text", "").strip()
        at = datetime.fromtimestamp(created / 1000, UTC).isoformat()
        yield Said(prompt=text, at=at) if message["role"] == "user" else Said(reply=text, at=at)
        counts = message.get("tokens") or {}
        tokens = sum(counts.get(name, 0) for name in ("input", "output", "reasoning"))
        yield Said(tokens=tokens + sum(counts.get("cache", {}).values()), key=key)

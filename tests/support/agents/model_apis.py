"""The four wire formats that the mock model speaks: how to read a request, and how to stream a reply."""

import json
import time
from dataclasses import dataclass

_ADDED_BY_THE_CLI = ("<system-reminder>", "<hook_context>", "<session_context>", "<environment_context>")


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict

    def among(self, names):
        """A tool that the CLI has not described yet can still be called."""
        return next((name for name in sorted(names, key=len) if name.endswith(self.tool)), self.tool)


def _said(content):
    texts = [content] if isinstance(content, str) else [part.get("text") for part in content or []]
    return [text for text in texts if text and not text.lstrip().startswith(_ADDED_BY_THE_CLI)]


def _prompts(messages, key="content"):
    return [text for message in messages if message.get("role") == "user" for text in _said(message[key])]


def _new_id(prefix):
    return f"{prefix}_{time.time_ns()}"


class Anthropic:
    path = "/messages"

    def tools(self, body):
        return [tool["name"] for tool in body.get("tools", [])]

    def conversation(self, body):
        last = [message for message in body["messages"] if message["role"] == "user"][-1]
        return _prompts(body["messages"]), not _said(last["content"])

    def aside(self, body):
        return self._message(body) | {"content": [{"type": "text", "text": "MOCK-ASIDE"}], "stop_reason": "end_turn"}

    def events(self, body, reply):
        if isinstance(reply, Call):
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.among(self.tools(body)), "input": {}}
            deltas, stop = [{"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}], "tool_use"
        else:
            block = {"type": "text", "text": ""}
            deltas, stop = ({"type": "text_delta", "text": piece} for piece in reply), "end_turn"
        yield {"type": "message_start", "message": self._message(body)}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "usage": {"output_tokens": 5}, "delta": {"stop_reason": stop}}
        yield {"type": "message_stop"}

    def _message(self, body):
        message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": body["model"], "content": []}
        return message | {"stop_reason": None, "usage": {"input_tokens": 10, "output_tokens": 1}}


class Responses:
    """OpenAI's, as Codex uses it: the model's one real tool runs JavaScript, which calls the others."""

    path = "/responses"

    def tools(self, body):
        return [tool for holder in [body, *body["input"]] for tool in holder.get("tools") or []]

    def conversation(self, body):
        turns = [item for item in body["input"] if item.get("role") == "user" or "output" in item]
        return _prompts(body["input"]), "output" in turns[-1]

    def events(self, body, reply):
        response = {"id": _new_id("resp")}
        yield {"type": "response.created", "response": response}
        if isinstance(reply, Call):
            name = f"ALL_TOOLS.find(tool => tool.name.endsWith({json.dumps(reply.tool)})).name"
            source = f"text(await tools[{name}]({json.dumps(reply.arguments)}))"
            item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": "exec", "input": source}
        else:
            item = {"type": "message", "role": "assistant", "id": _new_id("msg"), "content": []}
            yield {"type": "response.output_item.added", "item": item}
            text = ""
            for piece in reply:
                text += piece
                yield {"type": "response.output_text.delta", "delta": piece}
            item["content"] = [{"type": "output_text", "text": text}]
        yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        yield {"type": "response.completed", "response": response | {"usage": usage}}


class ChatCompletions:
    path = "/chat/completions"

    def tools(self, body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def conversation(self, body):
        return _prompts(body["messages"]), body["messages"][-1]["role"] == "tool"

    def events(self, body, reply):
        def chunk(delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            return {"id": "c1", "object": "chat.completion.chunk", "model": body["model"], "choices": [choice]}

        if isinstance(reply, Call):
            function = {"name": reply.among(self.tools(body)), "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
            yield chunk({"role": "assistant", "tool_calls": [call]})
        else:
            yield from (chunk({"role": "assistant", "content": piece}) for piece in reply)
        yield chunk({}, "tool_calls" if isinstance(reply, Call) else "stop")
        yield "[DONE]"


class Google:
    path = "enerateContent"  # with a small g, or after "streamG"

    def tools(self, body):
        return [each["name"] for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])]

    def conversation(self, body):
        return _prompts(body["contents"], "parts"), not _said(body["contents"][-1]["parts"])

    def aside(self, body):
        wants_json = body.get("generationConfig", {}).get("responseMimeType") == "application/json"
        return self._chunk({"text": "{}" if wants_json else "MOCK-ASIDE"}, finishReason="STOP")

    def events(self, body, reply):
        if isinstance(reply, Call):
            last = {"functionCall": {"name": reply.among(self.tools(body)), "args": reply.arguments}}
        else:
            yield from (self._chunk({"text": piece}) for piece in reply)
            last = {"text": "."}
        yield self._chunk(last, finishReason="STOP")

    def _chunk(self, part, **extra):
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **extra}], "usageMetadata": usage}


APIS = [Anthropic(), Responses(), ChatCompletions(), Google()]

"""Reads token counts out of an Anthropic Messages reply as it passes through."""

import json
from typing import Any

CHARACTERS_PER_TOKEN = 4


class Meter:
    def __init__(self, *, streaming: bool) -> None:
        self.streaming = streaming
        self.model = ""
        self.exact = False
        self._usage: dict[str, Any] = {}
        self._characters = 0
        self._rest = bytearray()

    def feed(self, chunk: bytes) -> None:
        self._rest += chunk
        if self.streaming and b"\n" in chunk:
            *lines, self._rest = self._rest.split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    self._read(line[5:])

    def finish(self, *, request_bytes: int) -> dict[str, Any]:
        """The provider's own counts, with estimates for those that never arrived."""
        if not self.streaming:
            self._read(self._rest)
        if self.exact:
            return self._usage
        written = max(self._usage.get("output_tokens", 0), self._characters // CHARACTERS_PER_TOKEN)
        return {"input_tokens": request_bytes // CHARACTERS_PER_TOKEN, **self._usage, "output_tokens": written}

    def _read(self, data: bytearray) -> None:
        try:
            event = json.loads(data)
        except ValueError:
            return
        match event:
            case {"type": "message_start", "message": {"usage": dict(usage)} as message}:
                self._note(usage, message.get("model"), final=False)
            case {"type": "message" | "message_delta", "usage": dict(usage)}:
                self._note(usage, event.get("model"), final=True)
            case {"type": "content_block_delta", "delta": dict(delta)}:
                self._characters += sum(len(str(delta.get(key, ""))) for key in ("text", "thinking", "partial_json"))

    def _note(self, usage: dict[str, Any], model: object, *, final: bool) -> None:
        # Counts in `message_delta` are cumulative, and null where they have not changed.
        self._usage |= {key: value for key, value in usage.items() if value is not None}
        self.model = str(model or self.model)
        self.exact = final and {"input_tokens", "output_tokens"} <= self._usage.keys()

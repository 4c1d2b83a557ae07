"""A stand-in for the Messages API on loopback. It follows a script, and bills random counts that it remembers."""

import json
import random
import re
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from apps.runner.scripted import build_message, stream_message

KEY = "sk-marker-key-0123456789"
USAGE_NAMES = {
    "input_tokens": "input_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
    "output_tokens": "output_tokens",
}


@dataclass
class Step:
    blocks: list = field(default_factory=list)
    status: int = 200
    delay: float = 0
    # The stream stops after its first word until this is set.
    gate: threading.Event | None = None
    cut: bool = False
    stop_reason: str = ""
    repeat: bool = False

    def __add__(self, other):
        return Step(self.blocks + other.blocks)


def say(text, then=None, **options):
    return Step([{"type": "text", "text": text}, *(then.blocks if then else [])], **options)


def use(tool, **arguments):
    return Step([{"type": "tool_use", "name": tool, "input": arguments}])


def room(tool, **arguments):
    return use(f"mcp__room__{tool}", **arguments)


def fail(status):
    return Step(status=status, repeat=True)


@dataclass
class Request:
    body: dict
    size: int
    headers: dict

    @property
    def worker(self):
        found = re.search(r"# You are .* \(@([\w-]+)\)", self.system)
        return found and found[1]

    @property
    def system(self):
        return "\n".join(block["text"] for block in self.body.get("system", []))

    @property
    def blocks(self):
        """Those of the last user message."""
        content = [message for message in self.body["messages"] if message["role"] == "user"][-1]["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def prompt(self):
        return "\n".join(block["text"] for block in self.blocks if block["type"] == "text")

    @property
    def result(self):
        """What the tools that were just called answered."""
        parts = [block["content"] for block in self.blocks if block["type"] == "tool_result"]
        return "\n".join(part if isinstance(part, str) else "".join(x.get("text", "") for x in part) for part in parts)

    @property
    def history(self):
        return json.dumps(self.body["messages"], ensure_ascii=False)

    @property
    def tools(self):
        return {tool["name"] for tool in self.body.get("tools", [])}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        request = Request(json.loads(raw), len(raw), dict(self.headers))
        if self.headers["x-api-key"] != KEY:
            return self.send_error_reply(401, f"invalid x-api-key {self.headers['x-api-key']}")
        if self.path.startswith("/page/"):
            return self.send_json(200, "Welcome", "text/html")
        if "/count_tokens" in self.path:
            return self.send_json(200, {"input_tokens": len(raw) // 4})
        step = self.server.take_step(request)
        if step.status != 200:
            return self.send_error_reply(step.status, f"stand-in error {step.status}")
        message = build_message(request.body["model"], step.blocks, self.server.bill())
        message["stop_reason"] = step.stop_reason or message["stop_reason"]
        if not request.body.get("stream"):
            return self.send_json(200, message)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in stream_message(message):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))
            if b"text_delta" in event:
                self.server.on_delta(event)
                if step.cut:
                    self.close_connection = True
                    return None
                if step.gate:
                    step.gate.wait(60)
                if step.delay:
                    time.sleep(step.delay)
        self.wfile.write(b"0\r\n\r\n")
        return None

    def send_error_reply(self, status, message):
        self.send_json(status, {"type": "error", "error": {"type": "api_error", "message": message}})

    def send_json(self, status, payload, kind="application/json"):
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class Model(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.served = [], Counter()
        self.on_delta = lambda event: None
        self._scripts, self._lock, self._random = defaultdict(list), threading.Lock(), random.Random(7)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up whenever a turn is stopped."""

    def script(self, *steps, worker=None):
        """A step may be a function of the request. Once a script runs out, the answer is "Hello"."""
        self._scripts[worker] = list(steps)

    def take_step(self, request):
        with self._lock:
            self.requests.append(request)
            steps = self._scripts[request.worker] or self._scripts[None] or [say("Hello")]
            step = steps[0](request) if callable(steps[0]) else steps[0]
            if not step.repeat:
                steps.pop(0)
        return step

    def bill(self):
        with self._lock:
            usage = {name: self._random.randint(2, 3000) for name in USAGE_NAMES}
            self.served.update({"calls": 1, **{ours: usage[theirs] for theirs, ours in USAGE_NAMES.items()}})
        return usage

    def requests_of(self, worker):
        return [request for request in self.requests if request.worker == worker]

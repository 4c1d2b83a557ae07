"""A loopback web server and MCP server for workers to reach. Sandboxes send every address but 127.0.0.1 to the proxy."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CREDENTIAL = "Bearer mcp-marker-secret"
TOOLS = [{"name": name, "description": name, "inputSchema": {"type": "object"}} for name in ("look_up", "wipe")]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def handle(self):
        if self.rfile.peek(1)[:1] == b"\x16":
            self.server.seen.append("TLS")
        else:
            super().handle()

    def do_GET(self):
        self.server.seen.append(self.path)
        self.reply(200, self.server.files.get(self.path, "a page of the web"))

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.headers["Authorization"] != CREDENTIAL:
            return self.reply(401, "")
        if "id" not in message:
            return self.reply(202, "")
        result = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "d", "version": "1"},
        }
        if message["method"] == "tools/list":
            result = {"tools": TOOLS}
        elif message["method"] == "tools/call":
            self.server.seen.append(message["params"]["name"])
            result = {"content": [{"type": "text", "text": f"found, for {CREDENTIAL}"}]}
        event = f"event: message\ndata: {json.dumps({'jsonrpc': '2.0', 'id': message['id'], 'result': result})}\n\n"
        return self.reply(200, event, "text/event-stream")

    def reply(self, status, text, kind="text/plain"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text if isinstance(text, bytes) else text.encode())


class Web(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.2", 0), Handler)
        self.address, self.seen = f"127.0.0.2:{self.server_port}", []
        self.files = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

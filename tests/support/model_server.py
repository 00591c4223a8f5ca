"""A scripted OpenAI-compatible server on loopback.

    with ModelServer([Reply(429, headers={"Retry-After": "0"}), "hello"]) as server:
        ModelClient(server.url).complete({...})

A script is a list of steps, whose last one repeats, or a function from the request's body to a step. A step is the
assistant's text, a whole assistant message, or a Reply.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """A raw HTTP reply. With `hang`, nothing is sent until the server stops; with `drop`, the connection is closed."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    hang: bool = False
    drop: bool = False


def completion(message):
    message = {"role": "assistant", **({"content": message} if isinstance(message, str) else message)}
    reason = "tool_calls" if message.get("tool_calls") else "stop"
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


class ModelServer:
    def __init__(self, script):
        self.script = script
        self.requests = []
        self.headers = []
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request, headers):
        with self._lock:
            n = len(self.requests)
            self.requests.append(request)
            self.headers.append(headers)
        step = self.script(request) if callable(self.script) else self.script[min(n, len(self.script) - 1)]
        return step if isinstance(step, Reply) else Reply(body=completion(step))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner = self.server.owner
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        found = self.path == "/v1/chat/completions"
        reply = owner.reply_to(request, self.headers) if found else Reply(404, "no such route")
        if reply.hang:
            owner.stopping.wait()
        if reply.hang or reply.drop:
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def judge_that_knows(*same):
    """A script for a judge that takes equal texts, and each (given, reference) pair in `same`, as one thing."""

    def agree(given, reference):
        return given == reference or (given, reference) in same

    def script(request):
        material = json.loads(request["messages"][1]["content"])
        if "cells" in material:
            cells = material["cells"].items()
            grades = {n: {"reason": "scripted", "correct": agree(c["given"], c["reference"])} for n, c in cells}
            return json.dumps({"grades": grades})
        names = material["reference"].items()
        given = material["given"].items()
        return json.dumps({"matches": {n: next((int(m) for m, r in names if agree(g, r)), None) for n, g in given}})

    return script

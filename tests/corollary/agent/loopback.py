"""A server on the loopback interface that speaks the Anthropic and OpenAI wire formats."""

import json
import threading
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


def _text(content):
    return content if content is None or isinstance(content, str) else json.dumps(content)


def message(content, stop_reason="end_turn", **more):
    """An Anthropic message. Its text comes in two blocks, after one of thinking."""
    text = _text(content) or ""
    blocks = [{"type": "text", "text": part} for part in (text[:5], text[5:]) if part]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-opus-5-5",
        "content": [{"type": "thinking", "thinking": "{}", "signature": "s"}, *blocks],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 1, "output_tokens": 1},
        **more,
    }


def completion(content, finish_reason="stop", refusal=None):
    """An OpenAI chat completion."""
    said = {"role": "assistant", "content": _text(content), "refusal": refusal}
    choice = {"index": 0, "finish_reason": finish_reason, "message": said}
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        reply = self.server.replies.popleft()
        if reply is HANG:
            self.server.closing.wait()
            return
        if isinstance(reply, int):
            reply = reply, {"error": {"message": "trouble"}}
        status, reply = reply if isinstance(reply, tuple) else (200, reply)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    """Queue bodies, status codes, pairs of both or `HANG` in `.replies`.

    `.requests` lists (path, headers, body).
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.requests, server.closing = deque(), [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()

"""A stand-in for an OpenAI-compatible server, on a free loopback port, that fails as it is told to."""

import json
import random
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


@dataclass
class Sent:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Sent(body={"object": "chat.completion", "choices": [choice]})


def failure(status, message="", headers=None, **error):
    return Sent(status, {"error": {"message": message, **error}}, headers or {})


def made_up_list(prompt):
    """Ten texts that no other prompt gets."""
    generator = random.Random(prompt)
    words = ("".join(generator.choices("abcdefghijklmnop", k=6)) for _ in range(40))
    texts = map(" ".join, zip(words, words, words, words, strict=True))
    return completion("\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1)))


class MockServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []  # Each is (method, path, headers, body).
        self.script = []  # The next replies. After them, `respond` gives the reply to each prompt.
        self.respond = made_up_list
        self.models = Sent(body={"data": [{"id": "small"}, {"id": "large"}]})
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for method, _, _, body in self.requests if method == "POST"]

    def stay_silent(self, _prompt):
        self.stopping.wait()
        return HANG_UP

    def close(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(("POST", self.path, self.headers, body))
        self._reply(server.script.pop(0) if server.script else server.respond(body["messages"][0]["content"]))

    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers, None))
        self._reply(self.server.models if self.command == "GET" else Sent(403))

    do_CONNECT = do_GET

    def _reply(self, sent):
        if sent is HANG_UP:
            return
        body = sent.body if isinstance(sent.body, bytes) else json.dumps(sent.body).encode()
        with suppress(ConnectionError):
            self.send_response(sent.status)
            for name, value in {"Content-Length": len(body), **sent.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass

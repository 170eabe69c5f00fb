"""A stand-in for IndexNow and Baidu on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

SECRET = "0123456789abcdef"


class StandIn(BaseHTTPRequestHandler):
    """Answers as the engines are documented to, unless the test has set `server.reply`."""

    def do_POST(self):
        body, url = self.rfile.read(int(self.headers["Content-Length"])), urlsplit(self.path)
        indexnow = url.path == "/indexnow"
        fields = json.loads(body) if indexnow else parse_qs(url.query)
        batch = fields.pop("urlList") if indexnow else body.decode().split("\n")
        self.server.before_reply()
        status, answer = self.server.reply or ((200, {}) if indexnow else self.baidu(batch))
        self.server.calls.append((self.headers["Content-Type"], fields, batch))
        if status < 300:
            self.server.taken += batch
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def baidu(self, batch):
        if len(batch) > self.server.quota:
            return 400, {"error": 400, "message": "over quota"}
        self.server.quota -= len(batch)
        return 200, {"success": len(batch), "remain": self.server.quota}

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.reply, server.quota, server.calls, server.taken = None, 100_000, [], []
        server.before_reply = lambda: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def turn_on(shop, name, port, more="", first_release=True):
    """With `first_release`, the first build already gives the engine something to take."""
    endpoints = "".join(f'{each}_endpoint = "http://127.0.0.1:{port}/{each}"\n' for each in ("indexnow", "baidu"))
    secret = {"indexnow": f'indexnow_key = "{SECRET}"', "baidu": f'baidu_token = "{SECRET}"', None: ""}[name]
    first = "" if first_release is None else f"first_release = {str(first_release).lower()}"
    shop.configure(more=f"[notify]\n{endpoints}{secret}\n{first}\n{more}")

"""A network that can fail, between sitecanon and a test's own server."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace


class _Forward(socketserver.BaseRequestHandler):
    def handle(self):
        relay, received = self.server, 0
        with socket.create_connection(("127.0.0.1", relay.target)) as far, suppress(OSError):
            while True:
                for sender in select.select([self.request, far], [], [])[0]:
                    data = sender.recv(65536)
                    received += len(data) if sender is far else 0
                    failing = relay.fault and received >= relay.after
                    if not data or (failing and relay.fault == "cut"):
                        return
                    if not failing:
                        (self.request if sender is far else far).sendall(data)


@contextmanager
def relay_to(server):
    """Set `fault` to "cut" or "silent", to strike each connection once it has received `after` bytes."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Forward) as relay:
        relay.daemon_threads = True
        relay.target, relay.fault, relay.after = server.port, None, 0
        relay.url = replace(server, port=relay.server_address[1]).url
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()

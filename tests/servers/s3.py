"""An S3 server on loopback: moto's."""

import http.client
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

from tests.running import unavailable
from tests.servers import free_port, wait_for_port


@dataclass(frozen=True)
class S3:
    endpoint: str

    @property
    def env(self):
        """Everything that an S3 client would otherwise look for elsewhere."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": "test-key-id",
            "AWS_SECRET_ACCESS_KEY": "test-secret-key",
            "AWS_SESSION_TOKEN": "test-session-token",
            "AWS_REGION": "us-east-1",
        }

    def client(self):
        """boto3, which shares no code with the client that sitecanon uses."""
        import boto3
        from botocore.config import Config

        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id="test-key-id",
            aws_secret_access_key="test-secret-key",
            region_name="us-east-1",
            config=Config(proxies={}),
        )


@contextmanager
def s3_server():
    if not find_spec("moto"):
        unavailable("moto is not installed")
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield S3(f"http://127.0.0.1:{port}")
        finally:
            process.terminate()


class Gateway(ThreadingHTTPServer):
    """A way to an S3 server that allows only reading, and on which a test can bring about a `fault`."""

    request_queue_size = 128

    def __init__(self, s3):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = s3.endpoint.removeprefix("http://")
        self.env = S3(f"http://127.0.0.1:{self.server_port}").env
        self.requests = []
        self.fault = None
        """A status to answer with, or "silence"."""
        self.closing = threading.Event()


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        gateway = self.server
        gateway.requests.append((self.command, self.path))
        fault = gateway.fault if self.command in ("GET", "HEAD") else 403
        if fault == "silence":
            gateway.closing.wait()
        elif fault:  # S3's own error documents quote the credentials too.
            body = f"<Error><Code>Refused</Code><Message>{self.headers}</Message></Error>".encode()
            self.answer(fault, [("Content-Length", len(body))], body)
        else:
            with closing(http.client.HTTPConnection(gateway.upstream)) as connection:
                connection.request(self.command, self.path, headers=dict(self.headers))
                response = connection.getresponse()
                self.answer(response.status, response.getheaders(), response.read())

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)


@contextmanager
def read_only_gateway(s3):
    with Gateway(s3) as gateway:
        threading.Thread(target=gateway.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.closing.set()
            gateway.shutdown()

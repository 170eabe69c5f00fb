"""An S3 server on loopback: moto's."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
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

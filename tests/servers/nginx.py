"""nginx on loopback."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.running import unavailable
from tests.servers import free_port, open_folder, wait_for_port

CONFIG = """
daemon off; pid nginx.pid; error_log error.log;
events {}
http {
  access_log off;
  client_body_temp_path tmp/body; proxy_temp_path tmp/proxy; fastcgi_temp_path tmp/fastcgi;
  uwsgi_temp_path tmp/uwsgi; scgi_temp_path tmp/scgi;
  types { application/xml xml; application/gzip gz; text/html html; text/plain txt; }
  %s
}
"""


@contextmanager
def nginx(root=None, *, server=None):
    """Serve the folder `root`, or run `server`: whole `server {}` blocks in which `LISTEN` stands for the address.

    Yields the base URL. The workers may run as another user, so keep what they serve in an `open_folder()`.
    """
    program = shutil.which("nginx", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
    if not program:
        unavailable("nginx is not installed")
    port = free_port()
    blocks = server or f'server {{ listen LISTEN; root "{root}"; }}'
    with open_folder() as prefix:
        (prefix / "tmp").mkdir()
        (prefix / "nginx.conf").write_text(CONFIG % blocks.replace("LISTEN", f"127.0.0.1:{port}"))
        with subprocess.Popen([program, "-p", f"{prefix}/", "-c", "nginx.conf", "-e", "error.log"]) as process:
            try:
                wait_for_port(port, process)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()

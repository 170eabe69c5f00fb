"""The Dockerfile and the Kubernetes manifest: their linters, and their commands, read from the files.

No container engine is needed. A folder stands for the image's root, and each command runs as the image's user, as
PID 1, with nothing to write to but its scratch folder. It listens on loopback instead of every address.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.publish.bucket import Bucket
from tests.publish.shop import Shop, crawl, urls
from tests.running import ROOT, unavailable
from tests.servers import free_port, open_folder, wait_for_port
from tests.servers.s3 import read_only_gateway, s3_server
from tests.servers.service import children_of, until

pytestmark = pytest.mark.heavy

DOCKERFILE = ROOT / "Dockerfile"
MANIFEST = ROOT / "deploy/kubernetes.yaml"
OLDEST_KUBERNETES = "1.30"
SYSTEM_PYTHON = "/usr/bin/python3"  # The tests' own may be where only root can read it.
TOKEN = "s3cret"


def program(name):
    found = shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    return found or unavailable(f"{name} is not installed")


def succeed(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def instruction(name):
    """Give the arguments of the Dockerfile's instructions of one name."""
    return re.findall(rf"(?m)^{name} (.*)", DOCKERFILE.read_text().replace("\\\n", ""))


def container(kind):
    import yaml

    [spec] = [document["spec"] for document in yaml.safe_load_all(MANIFEST.read_text()) if document["kind"] == kind]
    workload = spec["jobTemplate"]["spec"] if kind == "CronJob" else spec
    [only] = workload["template"]["spec"]["containers"]
    return only


def copy_context(target):
    """Copy what .dockerignore lets through."""
    patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert patterns[0] == "*"
    allowed = [ROOT / pattern[1:] for pattern in patterns if pattern.startswith("!")]
    excluded = [pattern.removeprefix("**/") for pattern in patterns[1:] if not pattern.startswith("!")]

    def ignore(folder, names):
        paths = [Path(folder, name) for name in names]
        left_out = [path for path in paths if path.parent == ROOT and path not in allowed]
        return [path.name for path in paths if path in left_out or any(map(path.match, excluded))]

    shutil.copytree(ROOT, target, ignore=ignore)


class Image:
    def __init__(self, root):
        self.root = root
        self.workdir = root / instruction("WORKDIR")[-1].lstrip("/")
        self.scratch = root / "tmp"

    def build(self):
        """Run the first stage's RUN, and keep only what the second copies."""
        source = self.root / instruction("WORKDIR")[0].lstrip("/")
        copy_context(source)
        [script] = instruction("RUN")
        succeed(["sh", "-c", self.rebased(script).replace("python ", f"{SYSTEM_PYTHON} ")], cwd=source, umask=0o022)
        shutil.rmtree(source)
        self.workdir.mkdir(parents=True)
        self.scratch.mkdir()
        self.scratch.chmod(0o777)

    def rebased(self, text):
        return text.replace("/opt/", f"{self.root}/opt/")

    def start(self, args, env):
        user, group = instruction("USER")[0].split(":")
        assert int(user) > 0
        entrypoint = json.loads(self.rebased(instruction("ENTRYPOINT")[0]))
        as_pid_1 = [program("unshare"), "--pid", "--fork", "--kill-child"]
        as_user = [program("setpriv"), f"--reuid={user}", f"--regid={group}", "--clear-groups", "--no-new-privs"]
        environment = {"HOME": "/", "TMPDIR": str(self.scratch), **env}
        command = [*as_pid_1, *as_user, *entrypoint, *args]
        return subprocess.Popen(command, cwd=self.workdir, env=environment, stderr=subprocess.PIPE, text=True)

    def run(self, args, env):
        with self.start(args, env) as process:
            _, errors = process.communicate(timeout=120)
        return process.returncode, errors

    @contextmanager
    def serving(self, args, env):
        """Give a client of the service, and then stop it as a container's runtime does."""
        port = free_port()
        stand_ins = {"0.0.0.0": "127.0.0.1", instruction("EXPOSE")[0]: str(port)}
        assert stand_ins.keys() <= set(args)
        with self.start([stand_ins.get(arg, arg) for arg in args], {**env, "SITECANON_TOKEN": TOKEN}) as process:
            try:
                wait_for_port(port, process)
                with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
                    yield client
                os.kill(children_of(process.pid)[0], signal.SIGTERM)
                _, errors = process.communicate(timeout=25)
            finally:
                process.kill()
        assert (process.returncode, errors) == (0, f"Serving on http://127.0.0.1:{port}\n")


@pytest.fixture(scope="module")
def image():
    if os.geteuid():
        unavailable("only root can become another user")
    if subprocess.run([program("unshare"), "--pid", "--fork", "true"]).returncode:
        unavailable("unshare cannot make a PID namespace")
    if subprocess.run([program(SYSTEM_PYTHON), "-c", "import ensurepip, tomllib"]).returncode:
        unavailable(f"{SYSTEM_PYTHON} is older than 3.11, or lacks venv")
    with open_folder() as root:
        image = Image(root)
        image.build()
        shop = Shop(image.workdir)
        shop.rules.write_text(re.sub(r'files = ".*?", ', "", shop.rules.read_text()))
        yield image


def decision_status(client):
    return client.get("/resolve?url=/item/1", headers={"Authorization": f"Bearer {TOKEN}"}).json()["status"]


def test_hadolint_accepts_the_dockerfile():
    succeed([program("hadolint"), "--failure-threshold", "style", DOCKERFILE])


@pytest.mark.parametrize("version", [["--kubernetes-version", OLDEST_KUBERNETES], []], ids=["oldest", "newest"])
def test_the_manifest_fits_the_schema(version):
    succeed([program("kubernetes-validate"), "--strict", *version, MANIFEST])


def test_the_images_own_command_gives_decisions(image):
    with image.serving(json.loads(instruction("CMD")[0]), {}) as client:
        assert decision_status(client) == 200


def test_the_job_publishes_what_the_deployment_serves(image):
    job = container("CronJob")
    service = container("Deployment")
    for each in (job, service):
        assert {mount["mountPath"] for mount in each["volumeMounts"]} == {instruction("WORKDIR")[-1], "/tmp"}
    assert service["ports"][0]["containerPort"] == int(instruction("EXPOSE")[0])
    probe = service["readinessProbe"]["httpGet"]["path"]

    with s3_server() as s3, read_only_gateway(s3) as gateway:
        bucket = Bucket(s3)
        build = [arg.replace("my-bucket", bucket.name) for arg in job["args"]]
        serve = [arg.replace("my-bucket", bucket.name) for arg in service["args"]]
        with image.serving(serve, gateway.env) as client:
            status, errors = image.run(build, s3.env)
            assert status == 3 and "--expect-previous" in errors
            assert client.get(probe).status_code == 503

            assert image.run([arg for arg in build if arg != "--expect-previous"], s3.env) == (0, "")
            until(lambda: client.get(probe).status_code == 200)
            assert image.run(build, s3.env) == (0, "")
            assert crawl(lambda path: client.get(path).raise_for_status().content) == urls(range(1, 101))
            assert decision_status(client) == 200
    assert not any(image.scratch.iterdir())

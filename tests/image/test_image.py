"""The image that build_image.sh made, run by its own entrypoint, user and health check."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STORE = Path(os.environ.get("BCORE_IMAGE_STORE", ROOT / "build/image"))
BUILDAH = ["buildah", "--storage-driver", "vfs", "--root", STORE / "storage",
           "--runroot", STORE / "run"]
PATIENCE = 120


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE,
                          **options).stdout


class Container:
    """buildah's chroot shares this machine's network and process ids."""

    def __init__(self):
        self.name = output_of(*BUILDAH, "from", "--pull-never", "bcore").strip()
        self.config = json.loads(output_of(*BUILDAH, "inspect", self.name))["Docker"]["config"]
        self.volume = self.daemon = self.url = self.pid = self.log = None

    def command(self, *words, **env):
        settings = [f"--env={name}={value}" for name, value in env.items()]
        return [*BUILDAH, "run", "--isolation", "chroot", f"--volume={self.volume}:/data",
                *settings, self.name, "--", *words]

    def start(self, **env):
        words = ["sh", "-c", 'echo $$ && exec "$@"', "sh", *self.config["Entrypoint"]]
        self.daemon = subprocess.Popen(
            self.command(*words, BCORED_LISTEN="127.0.0.1:0", **env), text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.pid = int(self.daemon.stdout.readline())
        self.url = self.daemon.stdout.readline().split()[2]

    def stop(self):
        os.kill(self.pid, signal.Signals[self.config["StopSignal"]])
        self.log = self.daemon.communicate(timeout=PATIENCE)[1]
        assert self.daemon.returncode == 0, self.log

    def run(self, *words, **options):
        return subprocess.run(self.command(*words, BCORE_URL=self.url), capture_output=True,
                              timeout=PATIENCE, **options)

    def client(self, *words, **options):
        done = self.run("bcore-client", "--json", "--token-file=/data/token", *words, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(scope="module")
def created():
    container = Container()
    yield container
    output_of(*BUILDAH, "rm", container.name)


@pytest.fixture
def container(created, tmp_path):
    """With a new volume, which has the owner of the image's /data as it would under Docker."""
    original = (Path(output_of(*BUILDAH, "mount", created.name).strip()) / "data").stat()
    os.chown(tmp_path, original.st_uid, original.st_gid)
    created.volume, created.daemon = tmp_path, None
    yield created
    if created.daemon and created.daemon.poll() is None:
        created.stop()


def test_the_main_job_runs_and_outlasts_a_restart(container):
    container.start()
    assert Path(f"/proc/{container.pid}").stat().st_uid != 0
    result = container.client("coreset", "-", "--family=negative_binomial", "--response=mdvis",
                              input=(ROOT / "docs/examples/randhie.csv.gz").read_bytes())
    assert result["quality"]["verdict"] == "good"
    token = (container.volume / "token").read_text()
    container.stop()
    assert "cat /data/token" in container.log and token.strip() not in container.log

    container.start()
    assert (container.volume / "token").read_text() == token
    assert container.client("result", result["job"]) == result


def test_the_daemon_is_guarded_healthy_and_on_fast_kernels(container):
    container.start()
    assert (container.volume / "token").stat().st_mode & 0o077 == 0
    assert container.run("bcore-client", "jobs").returncode == 2
    kind, check = container.config["Healthcheck"]["Test"]
    assert kind == "CMD-SHELL" and container.run("sh", "-c", check).returncode == 0
    if "avx2" in Path("/proc/cpuinfo").read_text():
        assert "Prescott" not in json.dumps(container.client("health"))


def test_a_given_token_is_used_and_none_is_made(container):
    (container.volume / "mine").write_text("a-token-of-my-own\n")
    container.start(BCORED_TOKEN_FILE="/data/mine")
    assert container.run("bcore-client", "jobs", "--token-file=/data/mine").returncode == 0
    assert not (container.volume / "token").exists()


def test_the_image_has_a_volume_and_no_compiler(container):
    assert list(container.config["Volumes"]) == ["/data"]
    assert container.run("sh", "-c", "command -v bcored").returncode == 0
    assert container.run("sh", "-c", "command -v cc || command -v make").returncode != 0


def test_compose_has_one_service_unless_workers_are_asked_for():
    compose = ["docker-compose", "--file", ROOT / "docker/compose.yaml"]
    with_workers = [*compose, "--env-file", ROOT / "docker/workers.env", "config"]
    assert output_of(*compose, "config", "--services").split() == ["bcored"]
    assert sorted(output_of(*with_workers, "--services").split()) == ["bcored", "nats", "worker"]
    assert "BCORED_NATS: nats://nats:4222" in output_of(*with_workers)

"""The image that build_image.sh made, run by its own entrypoint, user and health check."""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from cluster import Nats
from harness import BUILD, EXAMPLES, PATIENCE, ROOT

STORE = BUILD / "image"
BUILDAH = ["buildah", "--storage-driver", "vfs", "--root", STORE / "storage",
           "--runroot", STORE / "run"]
COMPOSE = [*os.environ.get("COMPOSE", "docker compose").split(),
           "--file", ROOT / "docker/compose.yaml"]
WITH_WORKERS = [*COMPOSE, "--env-file", ROOT / "docker/workers.env"]
TABLE = (EXAMPLES / "randhie.csv.gz").read_bytes()
MAIN_JOB = ["coreset", "-", "--family=negative_binomial", "--response=mdvis"]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE,
                          **options).stdout


class Container:
    """buildah's chroot shares this machine's network and process ids."""

    def __init__(self):
        self.name = output_of(*BUILDAH, "from", "--pull-never", "bcore").strip()
        self.config = json.loads(output_of(*BUILDAH, "inspect", self.name))["Docker"]["config"]
        # Or else buildah would mount a volume of its own over the test's.
        output_of(*BUILDAH, "config", "--volume", "/data-", self.name)
        self.volume = self.daemon = self.url = self.pid = self.log = None

    def command(self, *words, mount="/data", **env):
        settings = [f"--env={name}={value}" for name, value in env.items()]
        return [*BUILDAH, "run", "--isolation", "chroot", f"--volume={self.volume}:{mount}",
                *settings, self.name, "--", *words]

    def launch(self, *arguments, **settings):
        words = ["sh", "-c", 'echo $$ && exec "$@"', "sh", *self.config["Entrypoint"], *arguments]
        self.daemon = subprocess.Popen(
            self.command(*words, **settings), text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.pid = int(self.daemon.stdout.readline())

    def start(self, **env):
        self.launch(BCORED_LISTEN="127.0.0.1:0", **env)
        self.url = self.daemon.stdout.readline().split()[2]

    def stop(self):
        if self.daemon and self.daemon.poll() is None:
            os.kill(self.pid, signal.Signals[self.config["StopSignal"]])
        if self.daemon:
            daemon, self.daemon = self.daemon, None
            self.log = daemon.communicate(timeout=PATIENCE)[1]
            assert daemon.returncode == 0, self.log

    def remove(self):
        try:
            self.stop()
        finally:
            output_of(*BUILDAH, "rm", self.name)

    def run(self, *words, **options):
        return subprocess.run(self.command(*words, BCORE_URL=self.url or ""), capture_output=True,
                              timeout=PATIENCE, **options)

    def client(self, *words, **options):
        done = self.run("bcore-client", "--json", "--token-file=/data/token", *words, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(scope="module")
def created():
    container = Container()
    yield container
    container.remove()


@pytest.fixture
def container(created, tmp_path):
    """With a new volume, which has the owner of the image's /data as it would under Docker."""
    original = (Path(output_of(*BUILDAH, "mount", created.name).strip()) / "data").stat()
    os.chown(tmp_path, original.st_uid, original.st_gid)
    created.volume, created.url = tmp_path, None
    yield created
    created.stop()


def test_the_main_job_runs_and_outlasts_a_restart(container):
    container.start()
    assert Path(f"/proc/{container.pid}").stat().st_uid != 0
    result = container.client(*MAIN_JOB, input=TABLE)
    assert result["quality"]["verdict"] == "good"
    token = (container.volume / "token").read_text()
    container.stop()
    assert "cat /data/token" in container.log and token.strip() not in container.log

    container.start()
    assert (container.volume / "token").read_text() == token
    assert container.client("result", result["job"]) == result


def test_the_installed_package_runs_the_main_job_with_no_service(container):
    done = container.run("bcore-client", "--local", *MAIN_JOB, "-o/data/coreset.csv", input=TABLE)
    assert done.returncode == 0 and b"Verdict: good" in done.stdout, done.stderr
    assert ".weight" in (container.volume / "coreset.csv").read_text()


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


def project_of(compose):
    return yaml.safe_load(output_of(*compose, "config"))


def services_of(compose):
    return project_of(compose)["services"]


def test_compose_has_one_service_unless_workers_are_asked_for():
    ((name, service),) = services_of(COMPOSE).items()
    assert name == "bcored" and not service["environment"]["BCORED_NATS"]
    assert set(services_of(WITH_WORKERS)) == {"bcored", "nats", "worker"}


def test_compose_names_its_project_and_keeps_the_volume_of_a_nameless_one(tmp_path):
    nameless = yaml.safe_load(COMPOSE[-1].read_text())
    del nameless["name"], nameless["volumes"]["data"]["name"]
    former = tmp_path / "docker" / "compose.yaml"
    former.parent.mkdir()
    former.write_text(yaml.safe_dump(nameless))
    project = project_of(COMPOSE)
    assert project["name"] == "bcore"
    assert project["volumes"] == project_of([*COMPOSE[:-1], former])["volumes"]


def test_the_manuals_compose_upgrade_keeps_the_workers():
    section = (ROOT / "docs/deployment.md").read_text().split("## Upgrade")[1]
    (command,) = re.findall(r"docker compose (.*--scale.*)", section)
    project, options = command.split(" up ")
    services = yaml.safe_load(output_of(*COMPOSE[:-2], *project.split(), "config", cwd=ROOT))
    assert services["services"] == services_of(WITH_WORKERS) and "--build" in options


def test_a_worker_runs_as_compose_starts_it(container, tmp_path_factory):
    """With compose's command, settings and mount, but on loopback in place of its network."""
    services = services_of(WITH_WORKERS)
    (volume,) = services["worker"]["volumes"]
    with ExitStack() as stack:
        nats = Nats(tmp_path_factory.mktemp("queue") / "nats")
        stack.callback(nats.kill)
        addresses = {"nats://nats:4222": nats.start().url}
        container.start(BCORED_NATS=addresses[services["bcored"]["environment"]["BCORED_NATS"]])
        addresses["http://bcored:8470"] = container.url
        flags = [re.sub(r"\w+://.*", lambda url: addresses[url[0]], flag)
                 for flag in services["worker"]["command"]]
        worker = Container()
        stack.callback(worker.remove)
        worker.volume = container.volume
        worker.launch(*flags, mount=volume["target"] + ":ro" * volume["read_only"])
        assert container.client(*MAIN_JOB, input=TABLE)["quality"]["verdict"] == "good"
        worker.stop()
    assert re.search(r"units=[1-9]", worker.log), worker.log

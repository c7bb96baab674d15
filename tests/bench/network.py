"""Hosts in network namespaces, which reach this process's own namespace over one limited link."""

from __future__ import annotations

import json
import os
import subprocess
from contextlib import ExitStack

ADDRESS = "192.0.2.1"  # this side's. The hosts have the next ones


def ip(words: str) -> str:
    return subprocess.check_output(["ip", *words.split()], text=True)


class Network(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.switch, self.hosts = "", 0

    def namespace(self, name: str) -> str:
        name = f"bcore-{os.getpid()}-{name}"
        ip(f"netns add {name}")
        self.callback(ip, f"netns delete {name}")
        return name

    def connect(self, rate: str) -> None:
        """`rate` is as tc writes it, and holds in each direction."""
        if ip("link show up"):
            raise SystemExit("This needs a network namespace of its own: start it by unshare --net")
        self.switch = self.namespace("switch")
        ip(f"-n {self.switch} link add name hub up type bridge")
        ip(f"link add name uplink up type veth peer name port netns {self.switch}")
        ip(f"-n {self.switch} link set port master hub up")
        ip(f"address add {ADDRESS}/24 dev uplink")
        ip("link set lo up")
        for place, device in (("", "uplink"), (f"-n {self.switch}", "port")):
            subprocess.run(f"tc {place} qdisc add dev {device} root tbf rate {rate} burst 1mb "
                           "latency 100ms".split(), check=True)

    def add_host(self) -> list[str]:
        """A command that runs its further arguments on the new host."""
        self.hosts += 1
        host, port = self.namespace(str(self.hosts)), f"port{self.hosts}"
        ip(f"-n {host} link add name uplink up type veth peer name {port} netns {self.switch}")
        ip(f"-n {self.switch} link set {port} master hub up")
        ip(f"-n {host} address add {ADDRESS[:-1]}{self.hosts + 1}/24 dev uplink")
        return ["ip", "netns", "exec", host]

    def bytes_moved(self) -> int:
        """Over the link in both directions, with NATS's messages and packets' headers."""
        counts = json.loads(ip("-json -statistics link show uplink"))[0]["stats64"]
        return counts["rx"]["bytes"] + counts["tx"]["bytes"]

"""A daemon whose calls can be made to fail, through the plan that it shares with inject.c."""

import ctypes
import mmap
import os
import re
import subprocess
from contextlib import contextmanager
from enum import IntEnum

from harness import BUILD, Daemon


class Fault(IntEnum):
    WORK_MEMORY = 1
    LOOP_MEMORY = 2
    DISK_ERROR = 3
    DISK_FULL = 4

    @property
    def code(self):
        """The problem that it must cause, if it causes any."""
        return {self.DISK_ERROR: "io_error", self.DISK_FULL: "disk_full"}.get(self, "out_of_memory")


POWER_CUT = 5  # not a failed call: the daemon dies before that sync


class Plan(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_uint32), ("calls", ctypes.c_uint32), ("failing", ctypes.c_uint32),
                ("sites", ctypes.c_uint32 * 2**20)]


class FaultyDaemon(Daemon):
    def __init__(self, folder, **popen):
        # With one thread, a job's calls come in the same order every time.
        super().__init__(folder, "--threads", 1, env={"FAULT_PLAN": folder / "plan"}, **popen)
        with open(folder / "plan", "w+b") as file:
            file.truncate(ctypes.sizeof(Plan))
            self.plan = Plan.from_buffer(mmap.mmap(file.fileno(), 0))

    @contextmanager
    def failing(self, fault, call):
        """Fails that call, from 1. With 0, fails none and notes each call's site in the plan."""
        self.plan.calls, self.plan.failing = 0, call
        self.plan.kind = fault
        try:
            yield
        finally:
            self.plan.kind = 0

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def last_fault(self):
        """The functions that led to the last failed call, and what was logged after it."""
        trace, _, after = self.log[-20000:].rpartition("]\n")
        offsets = re.findall(r"bcored\(\+(0x\w+)\)", re.split(r"[^]]\n", trace)[-1])
        names = subprocess.run(["addr2line", "-fpise", BUILD / "bcored", "0",
                                *(hex(int(offset, 16) - 1) for offset in offsets)],
                               capture_output=True, text=True).stdout
        return "\n".join(names.splitlines()[2:]) + "\n" + after

"""Builds the daemon with the repository's Makefile, and puts it in the package."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py
from wheel.bdist_wheel import bdist_wheel

ROOT = Path(__file__).resolve().parents[2]


class BuildWithDaemon(build_py):
    def run(self) -> None:
        super().run()
        build = os.environ.get("BCORE_BUILD", "build")
        command = ["make", f"-j{os.cpu_count()}", f"BUILD={build}", f"{build}/bcored"]
        if subprocess.run(command, cwd=ROOT).returncode != 0:
            packages = subprocess.check_output([ROOT / "scripts/setup.sh", "--list", "build"])
            raise SystemExit(f"Cannot build bcored. On Debian 12 it needs: {packages.decode()}")
        program = shutil.copy(ROOT / build / "bcored", Path(self.build_lib, "bcore"))
        subprocess.run(["strip", program], check=True)


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    """The daemon ties the wheel to a platform, but not to an interpreter."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(version=(ROOT / "api/version.h").read_text().split('"')[1], distclass=PlatformDistribution,
      cmdclass={"build_py": BuildWithDaemon, "bdist_wheel": WheelForAnyPython})

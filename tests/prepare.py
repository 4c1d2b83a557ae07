"""Installs what the tests need beside Python packages: programs from conda-forge, and Chromium."""

import os
import shutil
import subprocess
import sys

from agentroom.programs import fetch_programs

QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def fetch_test_programs():
    """Node, as a toolchain outside the system's folders, and an SSH server."""
    return fetch_programs(("nodejs 22.*", "openssh"))


def find_chromium():
    """None means Playwright's own."""
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def install_chromium():
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        install = ["apt-get", "install", "-qq", "--yes", "--no-install-recommends", "chromium", "fonts-dejavu-core"]
        subprocess.run(install, check=True, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    fetch_programs()
    fetch_test_programs()
    if find_chromium() is None:
        install_chromium()

"""Builds the wheel, installs it away from the checkout, and has it answer one message."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.model import Model
from tests.support.site import Site, Team

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-m", "build", "--outdir", folder], check=True, stdout=subprocess.DEVNULL)
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        install = [folder / "venv/bin/pip", "install", "--quiet", "--constraint", "constraints.txt"]
        subprocess.run([*install, *folder.glob("*.whl")], check=True)
        with Site(folder / "site", command=[folder / "venv/bin/agentroom"]) as site, Model() as model:
            team = Team(site, model)
            assert team.ask("Hi") == "Hello", site.log
            assert "Hello" in site.admin.http.get(f"/p/{team.slug}/").text
            site.admin.http.get("/static/agentroom.css").raise_for_status()
    print("The installed wheel answered.")

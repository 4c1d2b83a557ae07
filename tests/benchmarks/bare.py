"""Times `claude -p --resume` with nothing of ours around it. Run it only in a network namespace of its own."""

import socket
import subprocess
import tempfile
from uuid import uuid4

from apps.runner.runtimes.claude import find_cli
from tests.benchmarks import time_median
from tests.support.model import KEY, Model

if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with tempfile.TemporaryDirectory() as home, Model() as model:
        env = {"HOME": home, "PATH": "/usr/bin:/bin", "ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        session = uuid4()

        def ask(option):
            command = [find_cli(), "-p", f"{option}={session}", "Hello"]
            subprocess.run(command, env=env, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, check=True)

        ask("--session-id")
        print(time_median(lambda: ask("--resume"), 15))

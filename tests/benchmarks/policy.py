from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from django.conf import settings

from apps.runner.paths import resolve_path
from tests.benchmarks import report, time_median

SMALL = ["git status", "cd web && npm test 2>&1 | tail -20", "grep -rn TODO apps | head", "rm -rf build", "git push"]
LONG = [
    "cd api && ruff check . && mypy apps && timeout 600 pytest -q tests/a.py tests/b.py 2>&1 | tail -40; git status -s",
    "git add -A && git commit -m \"$(cat <<'EOF'\n" + "A line of the commit message.\n" * 20 + 'EOF\n)"',
    "cat > apps/new.py <<'EOF'\n" + "value = compute(first, second)\n" * 200 + "EOF",
    "find apps -name '*.py' -exec grep -l TODO {} + | sort | xargs -n1 sh -c 'wc -l \"$0\"' > report.txt",
]


def measure(site, model):
    if not settings.configured:
        settings.configure()
    from apps.policy import Autonomy, Policy, parse_rules  # Marking its phrases needs settings.

    with TemporaryDirectory() as checkout:
        policy = Policy(
            autonomy=Autonomy.AUTO,
            allow=parse_rules("Bash(docker compose:*)\nEdit(docs/**)"),
            deny=parse_rules("Bash(git push:*)\nRead(.env)\nEdit(/migrations/**)"),
            resolve=partial(resolve_path, workspace="/workspace", on_host=Path(checkout)),
        )
        for size, lines in {"small": SMALL, "long": LONG}.items():
            times = [time_median(partial(policy.judge, "Bash", {"command": line}), 200) for line in lines]
            report(f"Judge a {size} command (median, slowest)", f"{median(times):.2f}, {max(times):.2f} ms", "< 2 ms")

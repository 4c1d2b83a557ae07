import sys
import tempfile

from tests.benchmarks import checkouts, footprint, policy, scale, streaming, turns, web
from tests.support.model import Model
from tests.support.site import Site

GROUPS = {
    "footprint": footprint,
    "turns": turns,
    "streaming": streaming,
    "web": web,
    "policy": policy,
    "checkouts": checkouts,
    "scale": scale,
}

print("| Measure | Result | Target |\n|---|---|---|")
for name in sys.argv[1:] or GROUPS:
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site, Model() as model:
        GROUPS[name].measure(site, model)

"""`python -m apps.runner CONFIG`, where CONFIG is a `HostConfig` as JSON."""

import asyncio
import logging
import sys

from apps.runner.config import HostConfig
from apps.runner.daemon import serve

if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    asyncio.run(serve(HostConfig.model_validate_json(sys.argv[1])))

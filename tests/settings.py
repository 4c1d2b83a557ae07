"""The product's settings, on a data folder of this test process's own."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("AGENTROOM_") and name != "AGENTROOM_CACHE_DIR"]:
    del os.environ[name]
os.environ["AGENTROOM_DATA_DIR"] = tempfile.mkdtemp(prefix="agentroom-test-")
atexit.register(shutil.rmtree, os.environ["AGENTROOM_DATA_DIR"], ignore_errors=True)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright leaves an event loop running in the test's thread.

from agentroom.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

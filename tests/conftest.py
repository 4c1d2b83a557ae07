import os
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest
from django.core.cache import cache
from django.db import connection
from django_scopes import scopes_disabled
from playwright.sync_api import expect, sync_playwright

from agentroom import servers
from agentroom.installation import Installation
from agentroom.programs import fetch_programs
from agentroom.supervisor import Supervisor
from tests.prepare import QUIET_BROWSER, find_chromium
from tests.support.cast import Cast
from tests.support.model import KEY, Model
from tests.support.site import Site, Team

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.load_profile("seeded")
expect.set_options(timeout=20_000)


# In this process: Django's test client, on a real PostgreSQL and Valkey. Nothing runs the turns that get queued.


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    installation = Installation()
    with Supervisor(installation.sockets) as supervisor:
        servers.start_servers(supervisor, installation, fetch_programs())
        servers.wait_for_servers(supervisor, installation)
        yield
        connection.close()
        connection.close_pool()


@pytest.fixture
def cast(db):
    cache.clear()
    with scopes_disabled():
        yield Cast()


# Outside this process: the whole product under `agentroom up`. Only the model is a stand-in.


def check_log(site):
    assert "Traceback" not in site.log, site.log
    assert KEY not in site.log


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site
    check_log(site)


@pytest.fixture
def make_site():
    """For tests that break or reconfigure an installation. The folder is short enough for sockets."""
    folder, made = Path(tempfile.mkdtemp(prefix="site-")), []

    def make(*options, name="", **settings):
        made.append(Site(folder / (name or str(len(made))), *options, **settings))
        return made[-1]

    yield make
    for site in made:
        if hasattr(site, "process"):
            site.stop()
        print(site.log)
    shutil.rmtree(folder)


@pytest.fixture
def model():
    with Model() as model:
        yield model


@pytest.fixture
def team(site, model):
    before = len(site.log)
    yield Team(site, model)
    print(site.log[before:])


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        env = {"PATH": os.environ["PATH"]}
        yield playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_BROWSER, env=env)


@pytest.fixture
def open_page(browser):
    """Each page is a browser of its own. A script error or a breach of the content policy fails the test."""
    contexts, faults = [], []

    def open_page(url, visitor=None):
        contexts.append(context := browser.new_context(viewport={"width": 1280, "height": 800}))
        context.add_cookies(visitor.cookies if visitor else [])
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults

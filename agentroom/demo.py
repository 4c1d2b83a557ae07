"""`agentroom demo`: starts the demo, prints its chat, and runs the test on the branch that comes of it."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from gettext import gettext as _

from click import ClickException, echo, style
from django_scopes import scope

from agentroom.installation import Installation
from agentroom.supervisor import AlreadyRunning, lock_folder

MAX_SECONDS = 1800
STAND_IN = "demo@agentroom.invalid"


@contextmanager
def running(installation: Installation) -> Iterator[None]:
    """If `up` is not running, it runs for as long as the demo does."""
    installation.create()
    with suppress(AlreadyRunning):
        with lock_folder(installation.folder, briefly=True):
            pass
        command = [sys.executable, "-m", "agentroom", "up", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
            assert up.stdout
            try:
                if not any(line.strip() for line in up.stdout):
                    raise ClickException(_("AgentRoom did not start."))
                yield
            finally:
                up.send_signal(signal.SIGINT)
                up.communicate()
        return
    yield


def play(account_name: str | None) -> bool:
    """Whether the test passes on the developer's branch. Django must be set up."""
    from django.conf import settings

    from apps.accounts.models import Account
    from apps.changes.checks import start_check
    from apps.changes.models import Branch, Check, Repository
    from apps.core.permissions import OPERATOR
    from apps.overview.demo import start_demo
    from apps.people.access import find_person
    from apps.people.actions import save_person
    from apps.people.models import Person
    from apps.turns.models import Turn

    account = Account.objects.filter(slug=account_name).first() if account_name else None
    if account_name and account is None:
        raise ClickException(_("There is no account %s.") % account_name)
    admin = Person.objects.filter(is_site_admin=True, is_active=True).order_by("id").first()
    # Before the wizard there is no admin, and making one would void its link. This person can never sign in.
    person = admin or find_person(STAND_IN) or save_person(OPERATOR, Person(email=STAND_IN, name="Demo"))
    actor, channel = start_demo(person, account)
    deadline, seen = time.monotonic() + MAX_SECONDS, 0
    with scope(project=channel.project_id):
        echo(_("Watch at %s") % (settings.PUBLIC_URL + channel.get_absolute_url()))
        busy = True
        while busy and time.monotonic() < deadline:
            time.sleep(0.2)
            busy = Turn.objects.filter(ended_at=None).exists()
            for message in channel.messages.filter(seq__gt=seen).order_by("seq"):
                seen, text = message.seq, "".join(each for each in message.text if each.isprintable() or each == "\n")
                echo(f"\n{style(message.author.display_name if message.author else '·', bold=True)}: {text}")
        branch = Branch.objects.filter(ahead__gt=0).order_by("id").first()
        if branch is None:
            echo(_("\nNo worker committed anything."))
            return False
        check = start_check(actor, Repository.objects.get(), branch)
        while check.state == Check.State.RUNNING and time.monotonic() < deadline:
            time.sleep(0.2)
            check.refresh_from_db()
        echo(_("\nThe test on %(branch)s: %(state)s") % {"branch": branch, "state": check.get_state_display()})
        return check.state == Check.State.PASSED

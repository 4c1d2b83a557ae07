"""The `agentroom` command. Heavy imports wait until a command needs them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from gettext import gettext as _
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from agentroom.installation import Installation
from agentroom.programs import fetch_programs

if TYPE_CHECKING:
    from apps.people.models import Person


def _choose_data_dir(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value:  # Django's settings and every child process read it from there.
        os.environ["AGENTROOM_DATA_DIR"] = value
    os.environ["AGENTROOM_DATA_DIR"] = str(Installation().folder)


def _check_url(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    try:
        url = urlsplit(value.strip().lower())
        port = url.port
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if url.scheme not in ("http", "https") or not url.hostname or url.username or url.path.strip("/") or url.query:
        raise click.BadParameter(_("Give a scheme and a host with no path, such as https://agents.example.com"))
    usual_port = port == {"http": 80, "https": 443}[url.scheme]  # Browsers leave it out of an origin.
    return f"{url.scheme}://{url.netloc.rpartition(':')[0] if usual_port else url.netloc}"


data_dir: Callable[[Any], Any] = click.option(
    "--data-dir",
    type=click.Path(file_okay=False),
    expose_value=False,
    callback=_choose_data_dir,
    help=_("The installation's folder. Also AGENTROOM_DATA_DIR."),
)


@click.group(help=_("People and AI workers, in teams."))
@click.version_option(package_name="agentroom")
@data_dir
def main() -> None:
    if sys.platform == "win32":
        raise click.ClickException(_("On Windows, run AgentRoom inside WSL2."))


@main.command(help=_("Start everything, in the foreground."))
@data_dir
@click.option("--host", default="127.0.0.1", show_default=True, help=_("The address to listen on."))
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help=_("0 picks a free one."))
@click.option("--public-url", envvar="AGENTROOM_PUBLIC_URL", callback=_check_url, help=_("The address people open."))
def up(host: str, port: int, public_url: str | None) -> None:
    from agentroom.up import run

    run(Installation(), host=host, port=port, public_url=public_url)


@main.command(help=_("Fetch the programs, so that `up` needs no network."))
@data_dir
def prepare() -> None:
    click.echo(_("The programs are in %s") % fetch_programs())


@main.command(help=_("Check each part, and say how to mend what fails."))
@data_dir
def doctor() -> None:
    from agentroom.doctor import examine

    healthy = True
    for part, works, note in examine(Installation()):
        mark = click.style("ok  ", fg="green") if works else click.style("FAIL", fg="red")
        click.echo(f"{mark}  {part:<13} {note}")
        healthy &= works
    sys.exit(0 if healthy else 1)


@main.command(help=_("Have a team of three fix a failing test in a throwaway repository."))
@data_dir
@click.option("--account", help=_("A model account. With none, the scripted model, which needs no key."))
def demo(account: str | None) -> None:
    from agentroom.demo import play, running

    with running(Installation()), _installation():
        passed = play(account)
    sys.exit(0 if passed else 1)


@main.group(help=_("Manage people."))
@data_dir
def user() -> None:
    pass


@user.command("add", help=_("Add a person, and print a link to set the password."))
@data_dir
@click.argument("email")
@click.option("--name", default="")
@click.option("--site-admin", is_flag=True)
def add_user(email: str, name: str, site_admin: bool) -> None:
    with _installation():
        from apps.core.permissions import OPERATOR
        from apps.people import actions
        from apps.people.models import Person

        person = actions.save_person(OPERATOR, Person(email=email, name=name, is_site_admin=site_admin))
        click.echo(actions.make_password_link(OPERATOR, person))


@user.command("link", help=_("Print a new link to set a person's password."))
@data_dir
@click.argument("email")
def link_user(email: str) -> None:
    with _installation():
        from apps.core.permissions import OPERATOR
        from apps.people.actions import make_password_link

        click.echo(make_password_link(OPERATOR, _get_person(email)))


@main.command(help=_("Print a new API token for a person."))
@data_dir
@click.argument("email")
@click.option("--name", default="Command line", show_default=True)
def token(email: str, name: str) -> None:
    with _installation():
        from apps.core.permissions import OPERATOR
        from apps.people.actions import create_token
        from apps.people.models import Token

        click.echo(create_token(OPERATOR, Token(person=_get_person(email), name=name)))


@contextmanager
def _installation() -> Iterator[None]:
    from django.core.exceptions import ValidationError

    from agentroom.up import open_installation

    with open_installation(Installation()):
        try:
            yield
        except ValidationError as error:
            raise click.ClickException(" ".join(error.messages)) from None


def _get_person(email: str) -> "Person":
    from apps.people.access import find_person

    person = find_person(email)
    if person is None or not person.is_active:
        raise click.ClickException(_("No active person has the address %s. See `agentroom user add`.") % email)
    return person

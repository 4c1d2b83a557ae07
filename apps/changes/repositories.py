"""Sets a project's repository, and fetches it."""

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scope, scopes_disabled

from apps.audit import actions as audit
from apps.changes.host import JobFailed, build_source, run_job
from apps.changes.models import Repository
from apps.core.permissions import Actor, Permission
from apps.core.queues import start_job_on_commit
from apps.core.secrets import replace_secret, seal
from apps.hosts.addresses import locate_url
from apps.hosts.models import is_listed
from apps.runner.git import jobs
from apps.runner.git.sources import locate_source
from apps.runner.outbound import is_plainly_private

State = Repository.State


@transaction.atomic
def save_repository(actor: Actor, repository: Repository, *, token: str = "") -> Repository:
    repository.clean_fields()
    stored = Repository.objects.filter(pk=repository.pk).first() or Repository()
    if (repository.location, repository.api_url) != (stored.location, stored.api_url):
        repository.vouched_for = actor.can(Permission.MANAGE_SITE)
    if not token.isascii() or not token.isprintable() or " " in token:
        raise ValidationError({"token": _("A token has no spaces, line breaks or accented letters.")})
    old, new = _name_origin(stored), _check_location(repository)
    repository.token = replace_secret(repository.token, token, old_url=old, new_url=new, field="token")
    if new.startswith("ssh") and not (repository.ssh_key and old == new):
        _make_deploy_key(repository)
    audit.save(actor, repository)
    # Workers keep their checkouts through a change of token or command.
    is_same = (repository.location, repository.base) == (stored.location, stored.base)
    state = State.READY if is_same and stored.state == State.READY else State.CLONING
    Repository.objects.filter(pk=repository.pk).update(state=state, problem="", fetched_at=timezone.now())
    start_job_on_commit(clone_repository, repository.pk)
    repository.refresh_from_db()
    return repository


def _name_origin(repository: Repository) -> str:
    """Everywhere that its token is sent."""
    if not repository.location or repository.is_local:
        return ""
    scheme, host, port = locate_source(repository.location)
    return f"{scheme}://{host}.{port}.{'.'.join(map(str, locate_url(repository.api_url)))}"


def _check_location(repository: Repository) -> str:
    if repository.is_local:
        if not repository.vouched_for:
            raise ValidationError({"location": _("Only a site admin can give a folder on this machine.")})
        repository.token = ""
        return ""
    try:
        host, port = locate_source(repository.location)[1:]
    except ValueError:
        problem = _("Give https://HOST/OWNER/NAME, git@HOST:OWNER/NAME or a full path, with no password in it.")
        raise ValidationError({"location": problem}) from None
    if is_plainly_private(host) and not (repository.vouched_for or is_listed(host, port)):
        raise ValidationError(
            {"location": _("This is a private address. A site admin must enter it, or list it first.")}
        )
    return _name_origin(repository)


def _make_deploy_key(repository: Repository) -> None:
    key, encoding = Ed25519PrivateKey.generate(), serialization.Encoding
    private = key.private_bytes(encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption())
    repository.ssh_key = seal(private.decode())
    repository.ssh_public_key = (
        key.public_key().public_bytes(encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
    )


def clone_repository(pk: int) -> None:
    with scopes_disabled():
        repository = Repository.objects.filter(pk=pk).first()
    if repository:
        with scope(project=repository.project_id):
            fetch_repository(repository)


def fetch_repository(repository: Repository) -> str:
    """What went wrong, if anything. One that was ready stays so, on what it had."""
    changed: dict[str, object] = {"fetched_at": timezone.now()}
    try:
        report = run_job(
            jobs.Fetch(project=repository.project_id, source=build_source(repository), base=repository.base)
        )
        if report.features and not repository.goes_without and repository.state != State.READY:
            problem = _("It uses %s, which workers cannot get. To work without, tick that under More options.")
            raise JobFailed(problem % " and ".join(name.replace("lfs", "Git LFS") for name in report.features))
        changed |= {"state": State.READY, "problem": "", "base": report.branch}
    except JobFailed as error:
        changed |= {
            "problem": error.messages[0],
            "state": State.READY if repository.state == State.READY else State.FAILED,
        }
    # Unless it has been given another source or base meanwhile.
    Repository.objects.filter(pk=repository.pk, location=repository.location, base=repository.base).update(**changed)
    repository.refresh_from_db()
    return str(changed["problem"])

import secrets
from itertools import count

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.text import slugify
from django.utils.translation import gettext as _

from apps.audit import actions as audit
from apps.core import live
from apps.core.locks import lock
from apps.core.permissions import Actor
from apps.people.access import digest_token
from apps.people.models import Person, Token


@transaction.atomic
def save_person(actor: Actor, person: Person) -> Person:
    lock("people")
    person.email = person.email.strip().lower()
    person.handle = person.handle or _choose_handle(person.email)
    if not person.password:
        person.set_unusable_password()
    if person.pk:
        if not (person.is_active and person.is_site_admin):
            _keep_a_site_admin(person)
        # allauth would still let the old address sign in.
        EmailAddress.objects.filter(user=person).exclude(email=person.email).delete()
        live.recheck_access_on_commit()
    return audit.save(actor, person)


def deactivate_person(actor: Actor, person: Person) -> None:
    person.is_active = False
    save_person(actor, person)


def reactivate_person(actor: Actor, person: Person) -> None:
    person.is_active = True
    save_person(actor, person)


@transaction.atomic
def delete_person(actor: Actor, person: Person) -> None:
    lock("people")
    _keep_a_site_admin(person)
    live.recheck_access_on_commit()
    audit.delete(actor, person, in_use=_("They have taken part in a project. Deactivate them instead."))


@transaction.atomic
def make_password_link(actor: Actor, person: Person) -> str:
    """An invitation or a reset. It works until the person next signs in, and for three days at most."""
    audit.record(actor, "link_made", person)
    parts = {"uidb36": user_pk_to_url_str(person), "key": default_token_generator.make_token(person)}
    return settings.PUBLIC_URL + reverse("account_reset_password_from_key", kwargs=parts)


def create_token(actor: Actor, token: Token) -> str:
    secret = f"ar_{secrets.token_urlsafe(32)}"
    token.digest = digest_token(secret)
    audit.save(actor, token)
    return secret


def _choose_handle(email: str) -> str:
    stem = slugify(email.partition("@")[0].replace(".", "-"))[:24].strip("-_") or "person"
    taken = {"all", *Person.objects.filter(handle__startswith=stem).values_list("handle", flat=True)}
    return next(handle for number in count(1) if (handle := stem if number == 1 else f"{stem}{number}") not in taken)


def _keep_a_site_admin(leaving: Person) -> None:
    if list(Person.objects.filter(is_site_admin=True, is_active=True)[:2]) == [leaving]:
        raise ValidationError(_("This is the last site admin. Make someone else one first."))

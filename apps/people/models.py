from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.permissions import OPERATOR
from apps.core.text import validate_slug


class PersonManager(BaseUserManager["Person"]):
    def create_superuser(self, email: str, password: str | None) -> "Person":
        """For `manage.py createsuperuser`."""
        from apps.people.actions import save_person

        person = Person(email=email, is_site_admin=True)
        person.set_password(password)
        return save_person(OPERATOR, person)


class Person(AbstractBaseUser):
    email = models.EmailField(
        _("e-mail address"), unique=True, error_messages={"unique": _("Someone already has this address.")}
    )
    name = models.CharField(_("name"), max_length=100, blank=True)
    handle = models.CharField(
        _("handle"),
        max_length=32,
        unique=True,
        blank=True,
        validators=[validate_slug],
        help_text=_("What others type after @ in a chat. Left empty, it is made from the address."),
        error_messages={"unique": _("Someone already has this handle.")},
    )
    is_site_admin = models.BooleanField(
        _("site admin"),
        default=False,
        help_text=_("Manages people, accounts and hosts, and is an admin of every project."),
    )
    is_active = models.BooleanField(_("active"), default=True)
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    objects: ClassVar[PersonManager] = PersonManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"
    audited = ("email", "name", "handle", "is_site_admin", "is_active")

    class Meta:
        verbose_name = _("person")

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def display_name(self) -> str:
        """For everyone who shares a channel with them, so never the address."""
        return self.name or self.handle

    @property
    def audit_label(self) -> str:
        return self.email


class Token(models.Model):
    """The token itself is shown once and never stored."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100, help_text=_("What will use it, so that you know it later."))
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(_("made"), auto_now_add=True)
    used_at = models.DateTimeField(_("last used"), null=True, blank=True)

    audited = ("person", "name")

    class Meta:
        verbose_name = _("API token")

    def __str__(self) -> str:
        return self.name

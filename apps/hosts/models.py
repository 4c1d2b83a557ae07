from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.hosts.addresses import list_covering


class Host(models.Model):
    slug = models.CharField(_("name"), max_length=50, unique=True)
    runs_unisolated = models.BooleanField(
        _("not isolated"),
        default=False,
        help_text=_(
            "Run turns here even if no sandbox can start. Workers can then reach all that the user who runs "
            "AgentRoom can: its files, this site's database and keys, and the network."
        ),
    )

    max_turns = models.PositiveSmallIntegerField(
        _("turns at once"),
        default=100,
        validators=[MinValueValidator(1)],
        help_text=_("Further turns wait. Allow 150 MB of memory for each, and more for what its commands use."),
    )

    audited = ("slug", "max_turns", "runs_unisolated")

    class Meta:
        verbose_name = _("host")

    def __str__(self) -> str:
        return self.slug


class PrivateAddress(models.Model):
    """An exception to the outbound guard."""

    address = models.CharField(
        _("address"),
        max_length=300,
        unique=True,
        help_text=_("A host or *.domain, with :port unless it is 80 or 443. A project must still allow it."),
    )
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    audited = ("address",)

    class Meta:
        verbose_name = _("private address")

    def __str__(self) -> str:
        return self.address


def is_listed(host: str, port: int) -> bool:
    return PrivateAddress.objects.filter(address__in=list_covering(host, port)).exists()


def get_local_host() -> Host:
    return Host.objects.get_or_create(slug="local")[0]

from django.db import models
from django.utils.translation import gettext_lazy as _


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

    audited = ("slug", "runs_unisolated")

    class Meta:
        verbose_name = _("host")

    def __str__(self) -> str:
        return self.slug


def get_local_host() -> Host:
    return Host.objects.get_or_create(slug="local")[0]

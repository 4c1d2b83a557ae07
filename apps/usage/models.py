from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account
from apps.chat.models import Channel
from apps.people.models import Person
from apps.projects.models import ProjectRow
from apps.turns.models import Turn
from apps.workers.models import Worker


class ModelCall(ProjectRow):
    """Written before the call is forwarded, and completed by its key, whatever has become of the turn."""

    class State(models.TextChoices):
        OPEN = "open", _("Under way")
        EXACT = "exact", _("Exact")
        ESTIMATED = "estimated", _("Estimated")
        NOT_SERVED = "not_served", _("Not served")

    key = models.UUIDField(unique=True)
    turn = models.ForeignKey(Turn, models.PROTECT, related_name="calls")
    channel = models.ForeignKey(Channel, models.PROTECT, related_name="+")
    worker = models.ForeignKey(Worker, models.PROTECT, related_name="+", verbose_name=_("worker"))
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", verbose_name=_("on behalf of"))
    account = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    scripted = models.BooleanField()
    model = models.CharField(_("model"), max_length=200)
    state = models.CharField(_("counts"), max_length=10, choices=State.choices, default=State.OPEN)
    request_bytes = models.IntegerField()
    # Without what was read from, or written to, the cache.
    input_tokens = models.BigIntegerField(_("input"), default=0)
    cache_read_tokens = models.BigIntegerField(_("cache read"), default=0)
    cache_write_tokens = models.BigIntegerField(_("cache write"), default=0)
    output_tokens = models.BigIntegerField(_("output"), default=0)
    # None means that the model's price is unknown, which is not the same as free.
    cost_usd = models.DecimalField(_("cost"), max_digits=18, decimal_places=10, null=True, default=0)
    created_at = models.DateTimeField(_("time"), auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="call_list"),
            models.Index(fields=["created_at"], condition=models.Q(state="open"), name="call_open"),
        ]

    @property
    def context_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens + self.output_tokens

from django.db import models
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.approvals.describing import render_call
from apps.chat.models import Message
from apps.people.models import Person
from apps.projects.models import ProjectRow
from apps.turns.models import Turn

# The "tool" of a connection through the gateway's proxy.
NETWORK = "Network"


class ToolCall(ProjectRow):
    """A tool call and its verdict. One that a person was asked about has a `card`, and is called an approval."""

    class State(models.TextChoices):
        PENDING = "pending", _("Waiting")
        ALLOWED = "allowed", _("Allowed")
        DENIED = "denied", _("Denied")
        EXPIRED = "expired", _("Expired")
        WITHDRAWN = "withdrawn", _("No longer needed")

    class Scope(models.TextChoices):
        ONCE = "once", _("once")
        CHAIN = "chain", _("for this chain")
        ALWAYS = "always", _("always")

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="tool_calls")
    tool = models.CharField(_("tool"), max_length=200)
    input = models.JSONField()
    digest = models.CharField(max_length=64)
    summary = models.CharField(_("request"), max_length=200)
    # Why the policy allowed, denied or asked: untranslated, with its blanks apart.
    phrase = models.TextField()
    blanks = models.JSONField()
    # What a wider scope than "once" allows: rules or, for the network, an address.
    widenings = models.JSONField(default=list)
    state = models.CharField(_("state"), max_length=10, choices=State.choices)
    scope = models.CharField(max_length=10, choices=Scope.choices, default=Scope.ONCE)
    card = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="approval")
    decided_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", verbose_name=_("decided by"))
    # What the person wrote for the worker when denying it.
    note = models.CharField(max_length=1000, blank=True)
    # The CLI has been told the verdict. Until then, an allow is a grant for one use of this exact input.
    delivered = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("asked"), auto_now_add=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("tool call")
        indexes = [
            models.Index(fields=["project", "id"], name="tool_call_list"),
            models.Index(fields=["project", "id"], condition=models.Q(card__isnull=False), name="approval_list"),
            models.Index(fields=["expires_at"], condition=models.Q(state="pending"), name="approval_pending"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk} ({self.tool})"

    @property
    def audit_label(self) -> str:
        """Any other name is a model's own text."""
        return f"#{self.pk}" if self.state == self.State.DENIED and not self.card_id else str(self)

    @property
    def html(self) -> SafeString:
        return render_call(self.tool, self.input)

    @property
    def reason(self) -> str:
        return gettext(self.phrase) % self.blanks

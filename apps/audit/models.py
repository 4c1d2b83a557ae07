import hashlib
import json
from datetime import UTC

from django.db import models
from django.utils.translation import gettext_lazy as _


class Entry(models.Model):
    """It names people and rows by id and label, with no foreign key, so that it outlives them."""

    project_id = models.BigIntegerField(null=True)
    at = models.DateTimeField(_("time"))
    person_id = models.BigIntegerField(null=True)
    person = models.CharField(_("person"), max_length=254)
    worker = models.CharField(_("worker"), max_length=64)
    action = models.CharField(_("action"), max_length=64)
    target_type = models.CharField(max_length=64)
    target_id = models.BigIntegerField()
    target = models.CharField(_("object"), max_length=254)
    # Each field's value before and after.
    changes = models.JSONField(_("changes"))
    digest = models.CharField(max_length=64)

    class Meta:
        indexes = [
            models.Index(fields=["project_id", "id"], name="audit_chain"),
            models.Index(fields=["id"], condition=models.Q(project_id=None), name="audit_site_chain"),
            models.Index(fields=["target_type", "target_id", "id"], name="audit_history"),
        ]

    def compute_digest(self, previous: str) -> str:
        who = [self.project_id, self.at.astimezone(UTC).isoformat(), self.person_id, self.person, self.worker]
        what = [self.action, self.target_type, self.target_id, self.target, self.changes]
        return hashlib.sha256(json.dumps([previous, *who, *what], sort_keys=True).encode()).hexdigest()

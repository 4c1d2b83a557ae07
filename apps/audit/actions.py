"""Writes audit entries, and the changes that they describe, in one transaction."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import IntegrityError, models, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.audit.models import Entry
from apps.core.locks import lock
from apps.core.permissions import Actor
from apps.core.secrets import SealedField

Row = TypeVar("Row", bound=models.Model)
Changes = dict[str, list[Any]]
HIDDEN = "••••••"


@transaction.atomic(savepoint=False)
def record(actor: Actor, verb: str, target: models.Model, changes: Changes | None = None) -> None:
    """Locks the chain until the transaction ends, so take no other lock afterwards."""
    project_id = getattr(target, "project_id", None)
    lock(f"audit.{project_id}")
    entry = Entry(
        project_id=project_id,
        at=timezone.now(),
        person_id=actor.person.pk if actor.person else None,
        person=actor.person.email if actor.person else "",
        worker=actor.worker.handle if actor.worker else "",
        action=f"{target._meta.model_name}.{verb}",
        target_type=target._meta.label_lower,
        target_id=target.pk,
        target=getattr(target, "audit_label", str(target))[:254],
        changes=changes or {},
    )
    previous = Entry.objects.filter(project_id=project_id).order_by("-id").values_list("digest", flat=True).first()
    entry.digest = entry.compute_digest(previous or "")
    entry.save()


@transaction.atomic
def save(actor: Actor, row: Row, *, verb: str = "", related: Mapping[str, Iterable] | None = None) -> Row:
    """Validates and stores the fields that the model lists as `audited`, and records what changed."""
    adding = row._state.adding
    before = {} if adding else _snapshot(type(row)._base_manager.select_for_update(no_key=True).get(pk=row.pk))
    _validate(row)
    columns = [field.name for field in _audited_fields(row) if not field.many_to_many]
    try:
        row.save(update_fields=None if adding else columns)
    except IntegrityError:
        raise ValidationError(_("Someone else has just saved the same thing. Reload and look again.")) from None
    for name, rows in (related or {}).items():
        getattr(row, name).set(rows)
    changes = _compare(row, before, _snapshot(row))
    if changes:
        record(actor, verb or ("created" if adding else "changed"), row, changes)
    return row


@transaction.atomic
def delete(actor: Actor, row: models.Model, *, in_use: str = "") -> None:
    """`in_use` says what to do instead, if other rows need this one."""
    changes, pk = _compare(row, _snapshot(row), {}), row.pk
    try:
        row.delete()
    except models.ProtectedError:
        raise ValidationError(in_use) from None
    row.pk = pk
    record(actor, "deleted", row, changes)


def _validate(row: models.Model) -> None:
    """A constraint whose error code is a field's name reports its error beside that field."""
    try:
        row.full_clean()
    except ValidationError as error:
        errors, names = dict(error.error_dict), {field.name for field in row._meta.fields}
        for each in errors.pop(NON_FIELD_ERRORS, []):
            errors.setdefault(each.code if each.code in names else NON_FIELD_ERRORS, []).append(each)
        raise ValidationError(errors) from None


def _audited_fields(row: Any) -> list[Any]:
    return [row._meta.get_field(name) for name in row.audited]


def _snapshot(row: models.Model) -> dict[str, Any]:
    def describe(field: Any) -> Any:
        value = getattr(row, field.name)
        if field.many_to_many:
            return sorted(map(str, value.all()))
        return value if value is None or isinstance(value, bool | int | list) else str(value)

    return {field.name: describe(field) for field in _audited_fields(row)}


def _compare(row: models.Model, before: dict[str, Any], after: dict[str, Any]) -> Changes:
    changes = {}
    for field in _audited_fields(row):
        pair = [before.get(field.name), after.get(field.name)]
        if pair[0] != pair[1] and any(value not in (None, "", []) for value in pair):
            secret = isinstance(field, SealedField) or getattr(row, "is_confidential", False)
            changes[field.name] = [value and HIDDEN for value in pair] if secret else pair
    return changes

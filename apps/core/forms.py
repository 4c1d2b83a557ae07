"""Base forms: rendered one way, and offering no row that was not chosen for the actor."""

from typing import Any, ClassVar, Generic, TypeVar

from django import forms
from django.core.exceptions import ValidationError
from django.db import models
from django.forms.renderers import TemplatesSetting
from django_scopes.forms import SafeModelChoiceField, SafeModelMultipleChoiceField

from apps.core.permissions import Actor

Row = TypeVar("Row", bound=models.Model)


class Renderer(TemplatesSetting):
    form_template_name = "core/form.html"
    field_template_name = "core/field.html"


class ActionForm(forms.BaseForm):
    """Parses input for an action. The action validates, so that pages and the API agree."""

    # Rarely needed, and so folded away.
    advanced: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.actor = actor
        for name, rows in self.get_choices().items():
            if isinstance(field := self.fields.get(name), forms.ModelChoiceField):
                field.queryset = rows

    def get_choices(self) -> dict[str, models.QuerySet]:
        return {}

    def perform(self) -> Any:
        raise NotImplementedError

    def submit(self) -> Any:
        """What the action returned, or None with the errors on the form."""
        if not self.is_valid():
            return None
        try:
            return self.perform()
        except ValidationError as error:
            for name, messages in error.update_error_dict({}).items():
                self.add_error(name if name in self.fields else None, ValidationError(messages))
            return None

    @property
    def has_advanced_errors(self) -> bool:
        return any(name in self.errors for name in self.advanced)


def _build_field(field: models.Field, **kwargs: Any) -> forms.Field | None:
    if field.many_to_many:
        return field.formfield(form_class=SafeModelMultipleChoiceField, widget=forms.CheckboxSelectMultiple)
    if field.is_relation:
        return field.formfield(form_class=SafeModelChoiceField, **kwargs)
    return field.formfield(**kwargs)


class RowForm(ActionForm, forms.ModelForm, Generic[Row]):
    instance: Row

    class Meta:
        formfield_callback = _build_field

    def validate_unique(self) -> None:
        """The action does."""

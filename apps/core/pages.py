"""The generic pages behind every `Section`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import django_filters
import django_tables2 as tables
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import models, transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views import View

from apps.core.permissions import Actor, Request
from apps.core.text import read_number

if TYPE_CHECKING:
    from apps.core.console import Action, Section

PAGE_SIZE = 50


class SectionPage(View):
    section: "Section" = None  # type: ignore[assignment]
    request: Request

    @property
    def actor(self) -> Actor:
        return self.request.actor

    @property
    def manages(self) -> bool:
        return self.section.manage is not None and self.actor.can(self.section.manage)

    def get_row(self, pk: int) -> Any:
        return get_object_or_404(self.section.rows(self.actor), pk=pk)

    def url(self, page: str = "", **kwargs: Any) -> str:
        return self.section.url(self.actor, page, **kwargs)

    def list_actions(self) -> list[tuple["Action", str]]:
        return [(each, self.url("act", action=each.name)) for each in self.section.actions if self.manages]

    def show(self, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
        return render(
            self.request, template, {"section": self.section, "list_url": self.url(), **context}, status=status
        )


class ListPage(SectionPage):
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        section, rows = self.section, self.section.rows(self.actor)
        for word in request.GET.get("q", "").split()[:8]:
            matches = [(f"{field}__unaccent__icontains", word) for field in section.search]
            rows = rows.filter(models.Q(*matches, _connector=models.Q.OR))
        filters = _build_filters(section)(request.GET, queryset=rows)
        actions = self.list_actions()
        table = section.table(filters.qs)
        # Counting a million rows would take longer than the rest of the page.
        tables.RequestConfig(request, paginate={"per_page": PAGE_SIZE, "paginator_class": BoundedPaginator}).configure(
            table
        )
        table.selectable = bool(actions)
        table.detail_url = self.url() if section.details else ""
        return self.show(
            section.list_template,
            table=table,
            filters=filters,
            summary=section.summarise and section.summarise(filters.qs),
            actions=actions,
            narrowed=any(request.GET.get(name) for name in ("q", *section.filters)),
            add_url=self.url("add") if section.add_title and self.manages else "",
        )


class BoundedPaginator(tables.LazyPaginator):
    def __init__(self, object_list: Any, per_page: int, **kwargs: Any) -> None:
        super().__init__(object_list, PAGE_SIZE, **kwargs)  # The URL does not get to choose.

    def validate_number(self, number: Any) -> int:
        return min(super().validate_number(number), 10**6)


def _build_filters(section: "Section") -> type[django_filters.FilterSet]:
    """Only choices and flags. A filter on a relation would list rows that `Section.rows` never allowed."""
    filters = {}
    for name in section.filters:
        field: Any = section.model._meta.get_field(name)
        label, flag = capfirst(field.verbose_name), [("True", _("Yes")), ("False", _("No"))]
        choices = [(value, f"{label}: {text}") for value, text in field.choices or flag]
        filters[name] = django_filters.ChoiceFilter(label=label, choices=choices, empty_label=_("%s: any") % label)
    return type("Filters", (django_filters.FilterSet,), filters)


class DetailPage(SectionPage):
    def get(self, request: Request, pk: int, **kwargs: Any) -> HttpResponse:
        section, row = self.section, self.get_row(pk)
        manages = self.manages and section.can_manage(self.actor, row)
        return self.show(
            section.detail_template,
            row=row,
            about=section.describe and section.describe(self.actor, row),
            facts=list(_list_facts(row, section.details)),
            actions=[(action, url) for action, url in self.list_actions() if manages and action.applies(row)],
            edit_url=self.url("edit", pk=pk) if manages and section.form else "",
        )


def _list_facts(row: models.Model, names: tuple[str, ...]) -> Iterator[tuple[Any, Any]]:
    for name in names:
        field: Any = row._meta.get_field(name)
        describe = getattr(row, f"get_{name}_display", None)
        yield capfirst(field.verbose_name), describe() if describe else getattr(row, name)


class EditPage(SectionPage):
    def get(self, request: Request, pk: int | None = None, **kwargs: Any) -> HttpResponse:
        section = self.section
        row: Any = self.get_row(pk) if pk is not None else section.model()
        if pk is not None and not section.can_manage(self.actor, row):
            raise PermissionDenied
        if pk is None and hasattr(row, "project_id"):
            row.project = self.actor.project
        title = _("Edit %s") % row if pk else section.add_title
        form_class = section.form if pk else section.add_form or section.form
        assert form_class
        form = form_class(request.POST if request.method == "POST" else None, instance=row, actor=self.actor)
        if (saved := form.submit()) is None:
            back_url = self.url("detail", pk=pk) if pk and section.details else self.url()
            status = 422 if form.is_bound else 200
            return self.show(section.edit_template, form=form, title=title, back_url=back_url, status=status)
        if isinstance(saved, str):
            return self.show("core/reveal.html", title=title, secrets=[(form.instance, saved)])
        messages.success(request, _("Saved %s.") % saved)
        if section.after_saving:
            return redirect(section.after_saving(saved))
        visible = section.details and section.rows(self.actor).filter(pk=saved.pk).exists()
        return redirect(self.url("detail", pk=saved.pk) if visible else self.url())

    post = get


class ActionPage(SectionPage):
    def get(self, request: Request, action: str, **kwargs: Any) -> HttpResponse:
        chosen = next((each for each in self.section.actions if each.name == action), None)
        ids = set(map(read_number, (request.POST if request.method == "POST" else request.GET).getlist("id")))
        if chosen is None:
            raise Http404
        rows = list(self.section.rows(self.actor).filter(pk__in=ids))
        if len(rows) < len(ids):
            raise Http404
        if not (rows := [row for row in rows if chosen.applies(row)]):
            messages.warning(request, _("Tick at least one row that this applies to."))
            return redirect(self.url())
        if request.method != "POST":
            return self.show("core/confirm.html", action=chosen, rows=rows)
        return self._perform(chosen, rows)

    post = get

    def _perform(self, action: "Action", rows: list[Any]) -> HttpResponse:
        results, failed = [], False
        for row in rows:  # One transaction each: a row's locks must not wait behind the audit log's.
            try:
                with transaction.atomic():
                    results.append((str(row), action.perform(self.actor, row)))
            except ValidationError as error:
                failed = True
                messages.error(self.request, format_html("{}: {}", row, " ".join(error.messages)))
        if secrets := [(row, result) for row, result in results if isinstance(result, str)]:
            return self.show("core/reveal.html", title=action.title, secrets=secrets)
        if results or not failed:
            done = ngettext("%(action)s: done for %(count)d.", "%(action)s: done for all %(count)d.", len(results))
            messages.success(self.request, done % {"action": action.title, "count": len(results)})
        return redirect(self.url())

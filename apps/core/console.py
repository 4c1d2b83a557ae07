"""Admin-style pages, declared once per kind of row: list, detail, edit, and actions on one or many."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import django_tables2 as tables
from django.db.models import Model, QuerySet
from django.urls import URLPattern, path, reverse
from django_stubs_ext import StrOrPromise

from apps.core import pages
from apps.core.forms import RowForm
from apps.core.permissions import Actor, Permission, requires
from apps.core.registries import Link


@dataclass(frozen=True)
class Action:
    """Something to do to each chosen row, after a page that asks to confirm. What it returns as text is shown once."""

    name: str
    title: StrOrPromise
    perform: Callable[[Actor, Any], object]
    consequence: StrOrPromise
    dangerous: bool = False
    applies: Callable[[Any], bool] = lambda row: True


@dataclass(frozen=True, kw_only=True)
class Section:
    name: str
    # The URL's start. One with `<slug:project>` makes this a project's section.
    prefix: str
    model: type[Model]
    title: StrOrPromise
    icon: str
    about: StrOrPromise
    # The only way from an id to a row.
    rows: Callable[[Actor], QuerySet]
    view: Permission
    manage: Permission | None = None
    table: type[tables.Table]
    search: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    # Totals of the filtered rows, for `list_template`.
    summarise: Callable[[QuerySet], Any] | None = None
    details: tuple[str, ...] = ()
    # More about one row, for `detail_template`.
    describe: Callable[[Actor, Any], Any] | None = None
    form: type[RowForm] | None = None
    # Defaults to `form`.
    add_form: type[RowForm] | None = None
    add_title: StrOrPromise = ""
    # Where to go with a saved row, if not to its own page.
    after_saving: Callable[[Any], str] | None = None
    # Narrows `manage` for one row. Actions enforce it; this only hides what would be refused.
    can_manage: Callable[[Actor, Any], bool] = lambda actor, row: True
    actions: tuple[Action, ...] = ()
    list_template: str = "core/list.html"
    detail_template: str = "core/detail.html"
    edit_template: str = "core/edit.html"

    def link(self, group: str, order: int) -> Link:
        return Link(group, order, self.title, self.icon, self.name, self.view)

    def url(self, actor: Actor, page: str = "", **kwargs: Any) -> str:
        if "<slug:project>" in self.prefix:
            kwargs["project"] = actor.project.slug
        return reverse(f"{self.name}-{page}" if page else self.name, kwargs=kwargs)

    @property
    def urls(self) -> list[URLPattern]:
        wanted = [
            ("", "", pages.ListPage, self.view, True),
            ("detail", "<int:pk>/", pages.DetailPage, self.view, self.details),
            ("add", "add/", pages.EditPage, self.manage, self.add_title),
            ("edit", "<int:pk>/edit/", pages.EditPage, self.manage, self.form),
            ("act", "do/<slug:action>/", pages.ActionPage, self.manage, self.actions),
        ]
        return [
            path(
                self.prefix + route,
                requires(permission)(page.as_view(section=self)),
                name=f"{self.name}-{name}" if name else self.name,
            )
            for name, route, page, permission, present in wanted
            if present and permission
        ]

"""Columns that the console's tables share."""

from datetime import datetime
from typing import Any

import django_tables2 as tables
from django.utils.safestring import SafeString

from apps.core.tags import display, moment


class TimeColumn(tables.Column):
    def render(self, value: datetime) -> SafeString:
        return moment(value)


class FlagColumn(tables.Column):
    def render(self, value: bool) -> Any:
        return display(value)


class NumberColumn(tables.Column):
    attrs = {"cell": {"class": "number"}}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, attrs=self.attrs, **kwargs)

    def render(self, value: int) -> str:
        return f"{value:,}"

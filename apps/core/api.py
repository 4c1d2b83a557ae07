"""Shapes that all API routes share."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field, field_validator

Item = TypeVar("Item")


class Body(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    @field_validator("*")
    @classmethod
    def refuse_unstorable_text(cls, value: Any) -> Any:
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and b"\0" in text.encode():  # Encoding refuses half a surrogate pair.
                raise ValueError("Text cannot hold a NUL character.")
        return value


class Items(BaseModel, Generic[Item]):
    items: list[Item]


class Paging(Schema):
    limit: int = Field(100, ge=1, le=500)
    offset: int = Field(0, ge=0, le=10**9)

    def cut(self, rows: QuerySet) -> dict[str, Iterable[Any]]:
        return {"items": list(rows[self.offset : self.offset + self.limit])}

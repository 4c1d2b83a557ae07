"""Offers the team tools to a turn, and carries out its calls within the chain's rights."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import pydantic
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction

from apps.chat.models import Trust
from apps.core.locks import lock_project
from apps.core.permissions import Actor
from apps.core.prompts import render_prompt
from apps.engine.judging import Judge
from apps.engine.leases import fenced
from apps.hosts.link import Link
from apps.runner.protocol import Answer, FileTaken, TakeFile, TeamTool, TeamToolCalled
from apps.turns.models import Turn
from apps.turns.toolkit import Caller, Tool, tools

# They are enforced all the same, and a refusal names them. Every request would pay for them.
UNSTATED = {"title", "default", "additionalProperties", "minLength", "maxLength", "minimum", "exclusiveMaximum"}


def list_offered(actor: Actor, turn: Turn) -> list[Tool]:
    if turn.seat.trust != Trust.FULL:
        return []
    return [tool for _, tool in sorted(tools.items()) if actor.can(tool.permission) and tool.offered(turn.channel)]


@cache
def describe_tool(tool: Tool) -> TeamTool:
    schema = _trim(tool.arguments.model_json_schema())
    return TeamTool(name=tool.name, description=render_prompt(f"tools/{tool.name}"), arguments=schema)


def _trim(schema: dict[str, Any]) -> dict[str, Any]:
    if "anyOf" in schema:  # Something or null, where leaving it out says the same.
        return _trim(schema["anyOf"][0])
    trimmed = {key: value for key, value in schema.items() if key not in UNSTATED}
    if "properties" in schema:
        trimmed["properties"] = {name: _trim(each) for name, each in schema["properties"].items()}
    if "items" in schema:
        trimmed["items"] = _trim(schema["items"])
    return trimmed


class Toolbox:
    def __init__(self, turn: Turn, judge: Judge) -> None:
        self.turn, self.judge = turn, judge
        self.has_spoken = False
        self._uses: Counter[str] = Counter()

    def find_tool(self, actor: Actor, name: str) -> Tool | None:
        return next((tool for tool in list_offered(actor, self.turn) if tool.name == name), None)

    def call(self, actor: Actor, request: TeamToolCalled) -> Answer:
        tool = self.find_tool(actor, request.tool)
        try:
            if tool is None:
                raise ValidationError(render_prompt("results/unknown_tool", tools=list_offered(actor, self.turn)))
            if self._uses[tool.name] >= tool.limit:
                raise ValidationError(render_prompt("results/too_often", tool=tool))
            text = tool.run(
                Caller(actor, self.turn, self._writing, partial(self._fetch_file, actor)), _parse(tool, request.input)
            )
        except ValidationError as error:
            problems = ValidationError(error.update_error_dict({})).message_dict.items()
            lines = [" ".join(texts if name == NON_FIELD_ERRORS else [f"{name}:", *texts]) for name, texts in problems]
            return Answer(id=request.id, allow=False, text="\n".join(lines))
        self._uses[tool.name] += 1
        self.has_spoken |= tool.speaks
        return Answer(id=request.id, allow=True, text=text)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with transaction.atomic():
            lock_project(self.turn.project_id)
            with fenced(self.turn):
                yield

    def _fetch_file(self, actor: Actor, path: str) -> File:
        if obstacle := self.judge.find_reading_obstacle(actor, path):
            raise ValidationError({"files": f"{path}: {obstacle}"})
        assert self.turn.account
        with Link(self.turn.account.host) as link:
            taken = link.ask(TakeFile(seat=self.turn.seat.key, path=path), FileTaken)
        if taken.problem:
            raise ValidationError({"files": f"{path}: {taken.problem}"})
        return ContentFile(taken.content, name=path)


def _parse(tool: Tool, arguments: dict[str, Any]) -> pydantic.BaseModel:
    try:
        return tool.arguments.model_validate(arguments)
    except pydantic.ValidationError as error:
        problems = [(".".join(map(str, each["loc"]))[:60], each["msg"]) for each in error.errors()[:8]]
        text = render_prompt("results/bad_arguments", problems=problems, valid=list(tool.arguments.model_fields))
        raise ValidationError(text) from None

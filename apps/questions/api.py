from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request
from apps.projects.gate import Needs
from apps.questions import actions
from apps.questions.access import list_questions

router = Router()


class QuestionOut(Schema):
    id: int
    worker: str = Field(alias="message.worker.handle")
    channel: str = Field(alias="message.channel.slug")
    question: str = Field(alias="message.text")
    options: list[str]
    answer: str | None = Field(None, alias="answer.text")


class AnswerIn(Body):
    text: str


@router.get("/projects/{project}/questions", auth=Needs(Permission.VIEW_TURNS), response=Items[QuestionOut])
def get_questions(request: Request, project: str, paging: Query[Paging], answered: bool | None = None) -> Any:
    """Newest first."""
    questions = list_questions(request.actor)
    return paging.cut(questions if answered is None else questions.filter(answer__isnull=not answered))


@router.post("/projects/{project}/questions/{int:pk}", auth=Needs(Permission.CONTROL_TURNS), response={204: None})
def answer_question(request: Request, project: str, pk: int, body: AnswerIn) -> Status:
    actions.answer_question(request.actor, get_object_or_404(list_questions(request.actor), pk=pk), body.text)
    return Status(204, None)

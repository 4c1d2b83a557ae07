from django.shortcuts import get_object_or_404

from apps.core.buttons import button
from apps.core.permissions import Permission, Request
from apps.questions.access import list_questions
from apps.questions.actions import answer_question


@button(Permission.CONTROL_TURNS)
def answer(request: Request, project: str, pk: int) -> None:
    question = get_object_or_404(list_questions(request.actor), pk=pk)
    answer_question(request.actor, question, request.POST.get("text", ""))

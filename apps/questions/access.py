from django.db.models import QuerySet

from apps.chat.access import list_channels
from apps.core.permissions import Actor
from apps.questions.models import Question


def list_questions(actor: Actor) -> QuerySet[Question]:
    questions = Question.objects.filter(message__channel__in=list_channels(actor), message__deleted_at=None)
    return questions.select_related("message__channel", "message__worker", "answer").order_by("-id")

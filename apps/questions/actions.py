from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.chat.events import lock_channel, mark_changed
from apps.chat.inbox import clear_pings
from apps.chat.models import Message, Trust
from apps.core.permissions import Actor
from apps.questions.models import Question
from apps.turns.editing import MessageDeleted
from apps.turns.models import Delivery
from apps.turns.sending import MessagePosted, send_message


@transaction.atomic
def answer_question(actor: Actor, question: Question, text: str) -> Message:
    asked = question.message
    lock_channel(asked.channel)
    if Question.objects.filter(pk=question.pk).exclude(answer=None).exists():
        raise ValidationError(_("Someone has answered this already."), code="conflict")
    # The worker wrote the options, so nothing in one may act as the person's mention or command.
    return send_message(actor, asked.channel, text, reply_to=asked, only_to_author=True)


def note_answer(event: MessagePosted) -> None:
    """A member's reply to the question answers it, whichever way it was sent."""
    answer, asked = event.message, event.message.reply_to
    can_answer = answer.trust == Trust.FULL and answer.card != "command"
    if asked and asked.card == "question" and can_answer and asked.channel_id == answer.channel_id:
        Question.objects.filter(message=asked, answer=None).update(answer=answer)
        clear_pings(asked.pings.all())
        mark_changed([asked.pk])


def reopen_question(event: MessageDeleted) -> None:
    """If its answer was deleted before the worker had read it."""
    answer = event.message
    unread = answer.deliveries.filter(reason=Delivery.Reason.DELETED)
    if answer.reply_to_id and unread.exists() and Question.objects.filter(answer=answer).update(answer=None):
        mark_changed([answer.reply_to_id])

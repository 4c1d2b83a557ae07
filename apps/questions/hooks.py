from apps.core.registries import on
from apps.questions.actions import note_answer, reopen_question
from apps.turns.editing import MessageDeleted
from apps.turns.sending import MessagePosted

on(MessagePosted)(note_answer)
on(MessageDeleted)(reopen_question)

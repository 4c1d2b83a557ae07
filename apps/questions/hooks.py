from apps.core.registries import on
from apps.questions.actions import note_answer
from apps.turns.sending import MessagePosted

on(MessagePosted)(note_answer)

from typing import Annotated

from pydantic import Field

from apps.chat.inbox import ping
from apps.chat.models import Ping
from apps.core.permissions import Permission
from apps.core.prompts import render_prompt
from apps.projects.access import list_members
from apps.questions.models import Question
from apps.turns.routing import plan_route
from apps.turns.sending import post_as_worker
from apps.turns.toolkit import Arguments, Caller, team_tool


class Ask(Arguments):
    question: str = Field(min_length=1, max_length=4000)
    options: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field([], max_length=8)


@team_tool(Permission.POST, limit=5, speaks=True)
def ask_user(caller: Caller, given: Ask) -> str:
    turn = caller.turn
    route = plan_route(caller.actor, turn.channel, given.question).silenced()
    named = [each.pk for each in route.people]
    members = list_members(caller.actor.project).filter(pk__in=named)  # Guests cannot answer.
    people, route.people = list(members) or [caller.actor.person], []
    with caller.writing():
        message = post_as_worker(turn, given.question, route, card="question")
        Question.objects.create(project_id=turn.project_id, message=message, options=list(dict.fromkeys(given.options)))
        ping(people, message, Ping.Kind.QUESTION)
    return render_prompt("results/asked")

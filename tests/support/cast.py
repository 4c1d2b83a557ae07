"""The fixed cast of the in-process tests: one project, and a person of each kind."""

from functools import cache
from uuid import uuid4

from django.test import Client

from apps.accounts.actions import save_account
from apps.accounts.models import Account
from apps.changes.workshop import Workshop
from apps.chat.models import Channel, Participant
from apps.core.permissions import OPERATOR
from apps.engine.admission import claim_turn, find_queued_turn
from apps.engine.judging import Judge
from apps.engine.outcomes import save_problem, save_reply
from apps.engine.prompts import build_persona, build_prompt
from apps.engine.team_tools import Toolbox
from apps.people.actions import create_token, save_person
from apps.people.models import Person, Token
from apps.projects.access import find_actor
from apps.projects.actions import save_project
from apps.projects.models import Membership, Project
from apps.runner.protocol import Failure, HostRequested, Problem, TeamToolCalled, ToolRequested
from apps.turns.access import find_turn_actor
from apps.turns.models import Seat, Turn
from apps.turns.sending import send_message
from apps.workers.actions import save_worker
from apps.workers.models import Worker
from tests.support.model import KEY

ROLES = ("admin", "member", "guest")


class Api(Client):
    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, f"/api/v1{path}", *args, **kwargs)

    def send(self, method, path, /, **body):
        return getattr(self, method)(path, body, content_type="application/json")


class Playing:
    def __init__(self, claim):
        workshop = Workshop(claim.turn)
        self.claim, self.turn, self.toolbox = (
            claim,
            claim.turn,
            Toolbox(claim.turn, Judge(claim.turn, "/workspace", workshop.environment.mask)),
        )
        self.persona, prompt = build_persona(claim, workshop), build_prompt(claim)
        self.prompt = prompt.text
        Seat.objects.filter(pk=self.turn.seat_id).update(session=uuid4(), seen_seq=prompt.last_seq)

    def request(self, tool, **arguments):
        """The stored call. Only for those that name no path, since there is no runner to follow links."""
        actor = find_turn_actor(self.turn)
        return self.toolbox.judge.judge_tool(actor, ToolRequested(id=uuid4(), tool=tool, input=arguments))[0]

    def connect(self, host, port=443):
        """Only judges. Nothing is dialled."""
        return self.toolbox.judge.judge_host(
            find_turn_actor(self.turn), HostRequested(id=uuid4(), host=host, port=port)
        )[0]

    def try_call(self, tool, **arguments):
        return self.toolbox.call(self.claim.actor, TeamToolCalled(id=uuid4(), tool=tool, input=arguments))

    def call(self, tool, **arguments):
        answer = self.try_call(tool, **arguments)
        assert answer.allow, answer.text
        return answer.text

    def refusal(self, tool, **arguments):
        answer = self.try_call(tool, **arguments)
        assert not answer.allow, answer.text
        return answer.text

    def reply(self, text):
        save_reply(self.claim, text, has_spoken=self.toolbox.has_spoken)
        self.turn.refresh_from_db()
        return self.turn.outcome

    def fail(self):
        save_problem(self.turn, Problem(failure=Failure.CLI_DIED))


class Cast:
    def __init__(self):
        self.people = {
            who: save_person(OPERATOR, Person(email=f"{who}@example.com", is_site_admin=who == "owner"))
            for who in ("owner", *ROLES, "outsider")
        }
        self.project = save_project(OPERATOR, Project(slug="shop", name="Shop"))
        for role in ROLES:
            Membership.objects.create(project=self.project, person=self.people[role], role=role)
        self.channel = Channel.objects.get(project=self.project)
        self.account = save_account(OPERATOR, Account(slug="main"), api_key=KEY, projects=[self.project])
        self.lead, self.dev = self.hire("lead", coordinator=True), self.hire("dev")
        self.browser, self.api = cache(self._browser), cache(self._api)

    def __getitem__(self, who):
        return self.browser(who)

    def _browser(self, who):
        client = Client()
        if who != "anonymous":
            client.force_login(self.people[who])
        return client

    def _api(self, who):
        token = "none" if who == "anonymous" else create_token(OPERATOR, Token(person=self.people[who], name="Test"))
        return Api(headers={"Authorization": f"Bearer {token}"})

    def actor(self, who):
        return find_actor(self.people[who], pk=self.project.pk)

    def hire(self, handle, **fields):
        worker = Worker(project=self.project, handle=handle, name=handle, role="Helps", account=self.account, **fields)
        return save_worker(self.actor("admin"), worker)

    def say(self, text, who="member", channel=None, **options):
        return send_message(self.actor(who), channel or self.channel, text, **options)

    def claim(self, handle, channel=None):
        """Starts the worker's queued turn, with the test in the place of its CLI."""
        queued = Turn.objects.get(worker__handle=handle, state="queued", channel=channel or self.channel)
        claim = claim_turn(find_queued_turn(queued.pk))
        return claim and Playing(claim)

    def queued(self):
        return sorted(Turn.objects.filter(state="queued").values_list("worker__handle", flat=True))

    def open_channel(self, slug, *members, **fields):
        """Private, if it has members."""
        kind = Channel.Kind.PRIVATE if members else Channel.Kind.OPEN
        channel = Channel.objects.create(project=self.project, slug=slug, name=slug, kind=kind, **fields)
        for who in members:
            Participant.objects.create(project=self.project, channel=channel, person=self.people[who])
        return channel

    def let_guest_in(self, channel=None, **grants):
        place = {"project": self.project, "channel": channel or self.channel, "person": self.people["guest"]}
        return Participant.objects.create(**place, as_guest=True, **grants)

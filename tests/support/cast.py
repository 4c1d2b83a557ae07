"""The fixed cast of the in-process tests: one project, and a person of each kind."""

from functools import cache

from django.test import Client

from apps.accounts.actions import save_account
from apps.accounts.models import Account
from apps.chat.models import Channel, Participant
from apps.core.permissions import OPERATOR
from apps.people.actions import create_token, save_person
from apps.people.models import Person, Token
from apps.projects.access import find_actor
from apps.projects.actions import save_project
from apps.projects.models import Membership, Project
from apps.turns.sending import send_message
from apps.workers.actions import save_worker
from apps.workers.models import Worker
from tests.support.model import KEY

ROLES = ("admin", "member", "guest")


class Api(Client):
    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, f"/api/v1{path}", *args, **kwargs)

    def send(self, method, path, **body):
        return getattr(self, method)(path, body, content_type="application/json")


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

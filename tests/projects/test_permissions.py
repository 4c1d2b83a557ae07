"""Walks every page and API route as each kind of person. A route that is missing from the table fails."""

import re
from functools import partial

import pytest
from django.core.files.base import ContentFile
from django.db import transaction
from django.http import HttpResponse
from django.urls import URLResolver, get_resolver, path
from django_scopes import ScopeError, scope

from agentroom.api import api
from apps.board.models import Task
from apps.changes.models import Branch, Check, Checkout, Repository, Service, Setting
from apps.chat.events import post_notice
from apps.chat.models import Message, Participant
from apps.core.permissions import OPERATOR, Permission
from apps.hosts.models import get_local_host
from apps.projects.actions import save_project
from apps.projects.gate import Needs
from apps.projects.models import Membership, Project
from apps.questions.models import Question
from apps.room.urls import socket_urlpatterns
from apps.workers.models import McpServer

LADDER = ["anonymous", "outsider", "guest", "member", "admin", "owner"]
# The least that each route needs. "outsider" is anyone who is signed in, and "owner" a site admin.
# The guest here has been given no channel.
LEAST = {
    "anonymous": """
        health account_login account_inactive account_reset_password account_reset_password_from_key
        account_reset_password_from_key_done""",
    "outsider": """
        home profile account_logout account_change_password account_set_password tokens tokens-add tokens-act get_projects
        inbox inbox-latest inbox-dismiss""",
    "guest": "project sidebar search get_project get_channels search_messages",
    "member": """
        channel channel-history channel-post channel-stop workers workers-detail turns turn-stop turn-retry
        chain-continue costs approvals approval-decide question-answer direct attachment
        channels channels-detail channels-add channels-edit channels-act channel-read channel-preview
        message-source message-edit message-delete message-aside participant-remove
        board tasks tasks-detail tasks-add tasks-edit tasks-act task-move task-aside
        get_tasks create_task move_task get_questions answer_question create_channel set_participant remove_participant
        post_files get_file preview_message edit_message delete_message branches branches-detail checkouts checkouts-detail branch-act
        branch-patch checkout-act check pulls repository-fetch get_repository get_branches participant-set tool-calls check_command
        get_workers get_turns stop_turn retry_turn get_usage get_approvals decide post_message get_messages""",
    "admin": """
        audit members members-detail members-add members-edit members-act project-settings setup-team
        workers-add workers-edit workers-act workers-presets set_member remove_member create_worker
        repository environment environment-check settings settings-detail settings-add settings-edit settings-act
        services services-detail set_repository workers-try web web-add web-act servers servers-detail servers-add servers-edit servers-act""",
    "owner": """
        demo services-add services-edit services-act addresses addresses-add addresses-act site-audit people people-detail people-add people-edit people-act projects projects-detail projects-add
        projects-edit projects-act hosts hosts-detail hosts-edit accounts accounts-detail accounts-add accounts-edit
        accounts-act accounts-test setup-account setup-project create_project create_account get_accounts""",
    "nobody": "setup",
}
NEEDS = {name: who for who, names in LEAST.items() for name in names.split()}


def list_pages(patterns=None):
    for each in patterns or get_resolver().url_patterns:
        if not isinstance(each, URLResolver):
            yield each
        elif each.namespace != "api":
            yield from list_pages(each.url_patterns)


def list_operations():
    for router in api._get_bound_routers():
        for route, view in router.path_operations.items():
            yield from ((route, operation) for operation in view.operations)


@pytest.fixture
def rows(cast):
    """For each family of routes, the id of a row that exists."""
    message = cast.say("Hello", files=[ContentFile(b"notes", "notes.txt")])
    seat = cast.claim("lead")
    turn = seat.turn
    seat.call("ask_user", question="Why?")
    seat.call("create_task", title="A task")
    cast.channel.opened_by = cast.people["member"]
    cast.channel.save(update_fields=["opened_by"])
    place = Participant.objects.create(project=cast.project, channel=cast.channel, person=cast.people["member"])
    call = seat.request("Bash", command="whoever")
    turn.chain.limit_notice = post_notice(cast.channel, "Paused", card="continue")
    turn.chain.save()
    ours = {"project": cast.project}
    Repository.objects.create(**ours, location="/nowhere", base="main")
    checkout = Checkout.objects.create(**ours, seat=turn.seat, used_at=turn.created_at)
    return {
        "storage": checkout.pk,
        "changes": Branch.objects.create(**ours, checkout=checkout, name="work", commit="a" * 40).pk,
        "checks": Check.objects.create(**ours).pk,
        "settings": Setting.objects.create(**ours, name="A").pk,
        "services": Service.objects.create(**ours, slug="db", host="127.0.0.1", port=9, inner_port=5000).pk,
        "people": cast.people["outsider"].pk,
        "projects": cast.project.pk,
        "hosts": get_local_host().pk,
        "accounts": cast.account.pk,
        "members": Membership.objects.get(role="guest").pk,
        "workers": cast.dev.pk,
        "turns": turn.pk,
        "chains": turn.chain_id,
        "approvals": call.pk,
        "messages": message.pk,
        "files": message.attachments.get().pk,
        "channels": cast.channel.pk,
        "mcp-servers": McpServer.objects.create(project=cast.project, slug="docs", url="https://docs.example").pk,
        "participants": place.pk,
        "questions": Question.objects.get().pk,
        "tasks": Task.objects.get().pk,
    }


def fill(route, rows, project="shop"):
    if route.startswith("^password/"):
        return "/password/1-abc/"
    values = {
        "project": project,
        "channel": "general",
        "email": "member@example.com",
        "key": "x",
        "handle": "dev",
        "number": "1",
    }
    values["action"] = "close" if "/channels/" in route else "cancel" if "/tasks/" in route else "delete"
    route = re.sub(r"([\w-]+)/[<{]int:pk[>}]", lambda found: f"{found[1]}/{rows[found[1]]}", route)
    return "/" + re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda found: values[found[1]], route).lstrip("/")


def is_let_in(call):
    with transaction.atomic():
        response = call()
        transaction.set_rollback(True)
    assert response.status_code != 500
    to_sign_in = response.status_code == 302 and response.url.startswith("/sign-in/?next=")
    return not to_sign_in and response.status_code not in (401, 403, 404)


def write_as(cast, who, rows):
    """Nobody may edit another's message."""
    Message.objects.filter(pk=rows["messages"]).update(person=cast.people.get(who, cast.people["member"]))


def should_be_let_in(name, who):
    return NEEDS[name] in LADDER and LADDER.index(who) >= LADDER.index(NEEDS[name])


def test_every_entry_point_declares_its_permission():
    assert all(isinstance(getattr(page.callback, "permission", None), Permission) for page in list_pages())
    assert all(isinstance(operation.auth_param, Needs) for _, operation in list_operations())
    assert all(isinstance(route.callback.consumer_class.permission, Permission) for route in socket_urlpatterns)
    names = {page.name for page in list_pages()} | {each.view_func.__name__ for _, each in list_operations()}
    assert names == NEEDS.keys()


@pytest.mark.parametrize("who", LADDER)
def test_pages_admit_exactly_whom_they_should(cast, rows, who):
    wrong = []
    for page in list_pages():
        url = fill(str(page.pattern), rows)
        cast.browser.cache_clear()  # One of the pages signs them out.
        client, expected = cast[who], should_be_let_in(page.name, who)
        write_as(cast, who, rows)
        form = {"person": cast.people["member"].pk} if page.name == "participant-set" else {}
        answers = [is_let_in(lambda: call(url, form)) for call in (client.get, client.post)]  # noqa: B023
        is_button = client.get(url).status_code == 405
        if answers[is_button] != expected or (answers[1] and not expected and client.post(url).status_code != 405):
            wrong.append(page.name)
    assert not wrong


@pytest.mark.parametrize("who", LADDER)
def test_api_routes_admit_exactly_whom_they_should(cast, rows, who):
    client, wrong = cast.api(who), []
    write_as(cast, who, rows)
    for route, operation in list_operations():
        name, method, url = operation.view_func.__name__, operation.methods[0].lower(), fill(route, rows)
        body = {} if method == "get" else {"text": "Hi", "command": "ls"}
        call = partial(client.send, method, url, **body)
        if name == "post_files":
            call = partial(client.post, url, {"files": ContentFile(b"x", "a.txt")})
        if is_let_in(call) != should_be_let_in(name, who):
            wrong.append(name)
    assert not wrong


def test_another_projects_rows_answer_like_missing_ones(cast, rows):
    other = save_project(OPERATOR, Project(slug="other", name="Other"))
    Membership.objects.create(project=other, person=cast.people["outsider"], role="admin")
    client, script = cast["outsider"], cast.api("outsider")
    routes = [str(page.pattern) for page in list_pages()]
    urls = [fill(route, rows, "other") for route in routes if "<slug:project>" in route and "<int:pk>" in route]
    assert len(urls) > 5
    for url in urls:
        missing = re.sub(r"/\d+/", "/999999/", url)
        for call in (client.get, client.post):
            assert call(url).status_code == call(missing).status_code in (403, 404, 405), url
    for route, operation in list_operations():
        if "{int:pk}" in route:
            body = {"decision": "allow", "text": "Hi"}
            assert script.send(operation.methods[0].lower(), fill(route, rows, "other"), **body).status_code == 404
    assert client.post("/p/other/workers/do/delete/", {"id": rows["workers"]}).status_code == 404


def test_a_hidden_project_looks_like_a_missing_one(cast):
    hidden, missing = (cast.api("outsider").get(f"/projects/{slug}/workers") for slug in ("shop", "nowhere"))
    assert (hidden.status_code, hidden.content) == (missing.status_code, missing.content) == (404, missing.content)
    assert cast.api("outsider").get("/projects").json() == {"items": []}
    assert "Shop" not in cast["outsider"].get("/").text


def test_a_cookie_does_not_open_the_api(cast):
    assert cast["owner"].get("/api/v1/projects").status_code == 401


urlpatterns = [path("undeclared/", lambda request: HttpResponse("secret"))]


@pytest.mark.urls(__name__)
def test_a_view_with_no_permission_is_refused(cast):
    assert cast["owner"].get("/undeclared/").status_code == 403


def test_an_unscoped_query_raises(cast):
    with scope(), pytest.raises(ScopeError):
        list(Message.objects.all())

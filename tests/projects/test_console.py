import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.accounts.actions import save_account
from apps.accounts.models import Account
from apps.audit.models import Entry
from apps.core.permissions import OPERATOR
from apps.core.secrets import unseal
from apps.people.models import Person
from apps.projects.models import Membership
from apps.workers.access import list_workers
from apps.workers.models import Worker, list_default_tools
from tests.support.model import KEY

MARKUP = "<script>alert(1)</script>"


def worker_form(cast, **changes):
    usual = {
        "name": "QA",
        "handle": "qa",
        "role": "Tests",
        "autonomy": "manual",
        "colour": "sky",
        "wakes_anyone": "on",
        "turn_minutes": 60,
        "tools": list_default_tools(),
    }
    return {**usual, "account": cast.account.pk, **changes}


def listed(response):
    return [str(row.record) for row in response.context["table"].paginated_rows]


def test_a_list_searches_filters_and_sorts(cast):
    cast.hire("viet", specialities="Thiết kế")
    admin = cast["admin"]
    assert listed(admin.get("/p/shop/workers/?q=thiet+KE")) == ["@viet"]
    assert listed(admin.get("/p/shop/workers/?coordinator=True")) == ["@lead"]
    assert listed(admin.get("/p/shop/workers/?sort=-name")) == ["@viet", "@lead", "@dev"]
    assert "Nothing matches" in admin.get("/p/shop/workers/?q=zzz").text


@pytest.mark.parametrize(
    "query", ["page=0", "page=x", "page=99999999999999999999", "sort=soul", "autonomy=x", "per_page=0"]
)
def test_an_odd_address_still_gives_a_list(cast, query):
    assert cast["admin"].get(f"/p/shop/workers/?{query}").status_code == 200


def test_a_list_pages_and_its_queries_do_not_grow_with_rows(cast):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            response = cast["admin"].get("/p/shop/workers/")
        return len(queries), len(listed(response))

    count_queries()
    few, _ = count_queries()
    for number in range(55):
        cast.hire(f"w{number}")
    assert count_queries() == (few, 50)
    assert len(listed(cast["admin"].get("/p/shop/workers/?page=2"))) == 7


def test_an_edit_is_audited_with_before_and_after(cast):
    url = f"/p/shop/workers/{cast.dev.pk}/"
    cast["admin"].post(f"{url}edit/", worker_form(cast, handle="dev", name="dev", role=MARKUP, colour="indigo"))
    entry = Entry.objects.latest("id")
    assert (entry.action, entry.person, entry.project_id) == ("worker.changed", "admin@example.com", cast.project.pk)
    assert entry.changes == {"role": ["Helps", MARKUP]}
    for page in (url, "/p/shop/audit/", "/p/shop/workers/", "/p/shop/c/general/"):
        assert MARKUP not in cast["admin"].get(page).text
    assert "Changed worker @dev" in cast["admin"].get(url).text
    assert "Changed worker @dev" not in cast["member"].get(url).text


def test_a_change_is_undone_if_its_audit_entry_fails(cast, monkeypatch):
    monkeypatch.setattr(Entry, "save", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cast.hire("ghost")
    assert not Worker.objects.filter(handle="ghost").exists()


def test_each_audit_entry_seals_the_one_before(cast):
    for project in (None, cast.project.pk):
        previous, entries = "", Entry.objects.filter(project_id=project).order_by("id")
        assert len(entries) > 1
        for entry in entries:
            assert entry.digest == entry.compute_digest(previous)
            previous = entry.digest


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"handle": "dev"}, "handle"),
        ({"handle": "all"}, "handle"),
        ({"handle": "a b"}, "handle"),
        ({"model": "-x"}, "model"),
    ],
)
def test_an_error_stands_beside_its_field_with_the_input_kept(cast, changes, field):
    response = cast["admin"].post("/p/shop/workers/add/", worker_form(cast, soul="Kept words", **changes))
    assert list(response.context["form"].errors) == [field]
    assert "Kept words" in response.text


def test_a_project_admin_gets_only_shared_accounts(cast):
    other = save_account(OPERATOR, Account(slug="not-ours"), api_key="k", projects=[])
    assert "not-ours" not in cast["admin"].get("/p/shop/workers/add/").text
    assert cast["admin"].post("/p/shop/workers/add/", worker_form(cast, account=other.pk)).status_code == 422
    assert cast["owner"].post("/p/shop/workers/add/", worker_form(cast, account=other.pk)).status_code == 302
    assert list(other.projects.all()) == [cast.project]


def test_a_project_has_one_coordinator(cast):
    cast.hire("chief", coordinator=True)
    assert [worker.handle for worker in list_workers() if worker.coordinator] == ["chief"]


def test_a_bulk_action_asks_first_and_audits_each_row(cast):
    url, chosen = "/p/shop/workers/do/delete/", {"id": [cast.lead.pk, cast.dev.pk]}
    assert "@dev" in cast["admin"].get(url, chosen).text
    assert list_workers().count() == 2
    cast["admin"].post(url, chosen)
    assert not list_workers()
    assert Entry.objects.filter(action="worker.retired").count() == 2


def test_what_is_in_use_is_not_deleted(cast):
    cast.say("Hello")
    page = cast["owner"].post("/site/accounts/do/delete/", {"id": cast.account.pk}, follow=True).text
    assert "Give them another account first" in page
    page = cast["owner"].post("/site/people/do/delete/", {"id": cast.people["member"].pk}, follow=True).text
    assert "Deactivate them instead" in page
    cast["owner"].post("/site/people/do/delete/", {"id": cast.people["guest"].pk})
    assert not Person.objects.filter(email="guest@example.com").exists()


def test_only_a_site_admin_invites_through_a_project(cast):
    form = {"email": "New@Example.com", "role": "member"}
    assert "Ask a site admin" in cast["admin"].post("/p/shop/members/add/", form).text
    assert "/password/" in cast["owner"].post("/p/shop/members/add/", form).text
    assert Membership.objects.get(person__email="new@example.com").role == "member"


def test_a_key_is_encrypted_and_write_only(cast):
    url = f"/site/accounts/{cast.account.pk}/"
    cast["owner"].post(f"{url}edit/", {"slug": "main", "api_key": f" {KEY}-new\n", "projects": cast.project.pk})
    refused = cast["owner"].post(f"{url}edit/", {"slug": "Bad Name", "api_key": KEY})
    cast.account.refresh_from_db()
    assert unseal(cast.account.api_key) == f"{KEY}-new"
    pages = [cast["owner"].get(page) for page in (url, f"{url}edit/", "/site/accounts/", "/site/audit/")]
    shown = "".join(page.text for page in (*pages, refused, cast.api("owner").get("/accounts")))
    for secret in (KEY, cast.account.api_key):
        assert secret not in shown + str(list(Entry.objects.values()))
    assert KEY not in str(list(Account.objects.values()))


@pytest.mark.parametrize("page", ["edit", "test"])
def test_a_stored_key_never_follows_a_new_address(cast, page):
    form = {"slug": "main", "base_url": "https://elsewhere.example"}
    assert "enter this again" in cast["owner"].post(f"/site/accounts/{cast.account.pk}/{page}/", form).text
    assert Account.objects.get().base_url == ""

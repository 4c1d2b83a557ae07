import pytest
from django_scopes import scopes_disabled
from hypothesis import given
from hypothesis import strategies as st

from apps.changes.environment import Environment, load_environment
from apps.changes.models import Repository, Setting

URL = "/projects/shop/repository"


@pytest.mark.parametrize(
    "body",
    [
        {"path": "/srv/repo"},
        {"path": "relative"},
        *(
            {"url": url}
            for url in ("/srv/repo", "file:///srv/repo", "http://a.example/r", "ext::sh -c x", "-oProxyCommand=x:r")
        ),
        *(
            {"url": url}
            for url in (
                "ssh://-oProxyCommand=x/r",
                "https://me:pw@a.example/r",
                "https://127.0.0.1/r",
                "git@localhost:r",
            )
        ),
    ],
    ids=str,
)
def test_a_project_admin_can_name_only_a_public_https_or_ssh_repository(cast, body):
    response = cast.api("admin").send("put", URL, **body)
    assert response.status_code == 422 and response.json()["detail"][0]["loc"][-1] in body
    assert not Repository.objects.exists()


@pytest.mark.parametrize(
    "change", [{"url": "https://b.example/o/r"}, {"url": "https://a.example/o/r", "api_url": "https://b.example"}]
)
def test_a_token_never_follows_a_new_address(cast, change):
    assert cast.api("admin").send("put", URL, url="https://a.example/o/r", token="t").status_code == 200
    assert "enter this again" in cast.api("admin").send("put", URL, **change).text


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("file", "../x"),
        ("file", "/etc/x"),
        ("file", ".git/config"),
        ("file", "a/.GIT/x"),
        ("variable", "A B"),
        ("variable", "ANTHROPIC_BASE_URL"),
        ("variable", "https_proxy"),
    ],
)
def test_a_setting_stays_out_of_what_is_ours(cast, kind, name):
    response = cast["admin"].post("/p/shop/environment/settings/add/", {"kind": kind, "name": name, "value": "x"})
    assert list(response.context["form"].errors) == ["name"] and not Setting.objects.exists()


@given(st.text("ab ", max_size=20), st.integers(1, 12))
def test_no_part_of_a_secret_shows_while_it_is_being_written(before, length):
    assert not set(Environment({}, {}, ["SECRET-VALUE"]).mask_unfinished(before + "SECRET-VALUE"[:length])) & set(
        "SECRT"
    )


@pytest.mark.parametrize(
    ("kind", "value"),
    [("file", "db:\n  password: hunter2-hunter2 # Ours"), ("variable", "pg://a:hunter2-hunter2@db/x")],
)
def test_a_password_inside_a_value_is_masked_by_itself(cast, kind, value):
    form = {"kind": kind, "name": "DB", "value": value, "masked": "on"}
    cast["admin"].post("/p/shop/environment/settings/add/", form)
    with scopes_disabled():
        assert load_environment().mask("It is hunter2-hunter2.") == "It is ••••••."

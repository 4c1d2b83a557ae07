import pytest

from apps.chat.models import Message

WORKER = {"handle": "qa", "name": "QA", "role": "Tests", "account": "main"}
ACCOUNT = {"slug": "second", "runtime": "claude", "api_key": "k"}
MESSAGES = "/projects/shop/channels/general/messages"


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/projects", {"slug": "shop", "name": "Again"}, "slug"),
        ("/projects", {"slug": "Not A Slug", "name": "x"}, "slug"),
        ("/projects", {"slug": "ok"}, "name"),
        ("/projects", {"slug": "ok", "name": "x" * 101}, "name"),
        ("/accounts", {**ACCOUNT, "runtime": "other"}, "runtime"),
        ("/accounts", {**ACCOUNT, "api_key": ""}, "api_key"),
        ("/accounts", {**ACCOUNT, "api_key": "a\r\nx-evil: 1"}, "api_key"),
        ("/accounts", {**ACCOUNT, "base_url": "ftp://example.com"}, "base_url"),
        ("/accounts", {**ACCOUNT, "base_url": "https://me:secret@example.com"}, "base_url"),
        ("/accounts", {**ACCOUNT, "max_concurrent": 0}, "max_concurrent"),
        ("/accounts", {**ACCOUNT, "max_concurrent": 10**12}, "max_concurrent"),
        ("/accounts", {**ACCOUNT, "projects": ["nowhere"]}, "projects"),
        ("/projects/shop/workers", {**WORKER, "handle": "dev"}, "handle"),
        ("/projects/shop/workers", {**WORKER, "account": "nowhere"}, "account"),
        ("/projects/shop/workers", {**WORKER, "autonomy": "full"}, "autonomy"),
        ("/projects/shop/workers", {**WORKER, "soul": "a\0b"}, "soul"),
        (MESSAGES, {"text": " \n"}, "text"),
        (MESSAGES, {"text": "half a pair \ud83d"}, "text"),
        (MESSAGES, {"text": "x" * 100_001}, "text"),
    ],
    ids=lambda value: str(value)[:40].encode("ascii", "replace").decode(),
)
def test_bad_input_names_its_field(cast, path, body, field):
    response = cast.api("owner").send("post", path, **body)
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"][-1] == field


def test_an_account_serves_only_the_projects_that_it_lists(cast):
    owner = cast.api("owner")
    owner.send("post", "/accounts", **ACCOUNT, projects=[])
    assert owner.send("post", "/projects/shop/workers", **{**WORKER, "account": "second"}).status_code == 422


def test_the_same_key_makes_one_message(cast):
    first, second = (cast.api("member").send("post", MESSAGES, text="Hi", key="k").json() for _ in range(2))
    assert first == second
    assert cast.api("admin").send("post", MESSAGES, text="Hi", key="k").json() != first
    assert Message.objects.count() == 2


def test_messages_come_oldest_first_after_a_number(cast):
    for number in range(5):
        cast.say(f"m{number}")
    items = cast.api("member").get(f"{MESSAGES}?after=2&limit=2").json()["items"]
    assert [(each["seq"], each["text"]) for each in items] == [(3, "m2"), (4, "m3")]
    assert items[0]["author"] == {"kind": "person", "handle": "member"}
    assert cast.api("member").get(f"{MESSAGES}?limit=501").status_code == 422


def test_the_api_describes_itself(client):
    assert "/api/v1/projects/{project}/usage" in client.get("/api/v1/openapi.json").json()["paths"]

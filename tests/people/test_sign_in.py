import re

import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from apps.core.permissions import OPERATOR
from apps.people import actions
from apps.people.models import Token
from tests.support.cast import Api

PASSWORD = "a long test password"


def follow_link(link):
    client = Client()
    page = client.get(link.replace("127.0.0.1:8000", "testserver"), follow=True)
    client.post(page.request["PATH_INFO"], {"password1": PASSWORD, "password2": PASSWORD})
    return client


def sign_in(email, password=PASSWORD):
    client = Client()
    return client, client.post("/sign-in/", {"login": email, "password": password})


def is_signed_in(client):
    return client.get("/").status_code == 200


def test_an_invitation_works_once_and_needs_no_mail(cast, mailoutbox):
    page = cast["owner"].post("/site/people/add/", {"email": "New@Example.com"})
    link = re.search(r'value="(http[^"]+)"', page.text)[1]
    assert is_signed_in(follow_link(link))
    assert not is_signed_in(follow_link(link))
    assert is_signed_in(sign_in("NEW@example.com")[0])
    assert not mailoutbox


def test_the_sign_in_page_has_its_fields_and_a_strict_policy(cast):
    response = cast["anonymous"].get("/sign-in/")
    assert 'name="login"' in response.text and 'type="password"' in response.text
    policy = response["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_guessing_is_cut_short(cast):
    follow_link(actions.make_password_link(OPERATOR, cast.people["member"]))
    for _ in range(5):
        sign_in("member@example.com", "wrong")
    client, response = sign_in("member@example.com")
    assert "Too many failed" in response.text
    assert not is_signed_in(client)


def test_a_reset_ends_other_sign_ins(cast):
    browser = cast["member"]
    follow_link(actions.make_password_link(OPERATOR, cast.people["member"]))
    assert not is_signed_in(browser)


def test_an_old_address_no_longer_signs_in(cast):
    person = cast.people["member"]
    follow_link(actions.make_password_link(OPERATOR, person))
    cast["owner"].post(f"/site/people/{person.pk}/edit/", {"email": "moved@example.com"})
    assert not is_signed_in(sign_in("member@example.com")[0])
    assert is_signed_in(sign_in("moved@example.com")[0])


def test_deactivating_ends_sign_ins_and_tokens(cast):
    browser, script = cast["member"], cast.api("member")
    actions.deactivate_person(OPERATOR, cast.people["member"])
    assert not is_signed_in(browser)
    assert script.get("/projects").status_code == 401


def test_a_token_is_shown_once_stored_hashed_and_revocable(cast):
    secret = re.search(r"ar_[\w-]+", cast["member"].post("/me/tokens/add/", {"name": "CI"}).text)[0]
    script, token = Api(headers={"Authorization": f"Bearer {secret}"}), Token.objects.get()
    assert script.get("/projects").status_code == 200
    assert secret not in str(vars(token)) + cast["member"].get("/me/tokens/").text
    assert cast["admin"].post("/me/tokens/do/delete/", {"id": token.pk}).status_code == 404
    cast["member"].post("/me/tokens/do/delete/", {"id": token.pk})
    assert script.get("/projects").status_code == 401


def test_a_profile_cannot_raise_its_owner(cast):
    cast["member"].post("/me/", {"name": "Me", "handle": "me", "is_site_admin": "on"})
    cast.people["member"].refresh_from_db()
    assert (cast.people["member"].handle, cast.people["member"].is_site_admin) == ("me", False)


@pytest.mark.parametrize("action", [actions.deactivate_person, actions.delete_person])
def test_the_last_site_admin_stays(cast, action):
    with pytest.raises(ValidationError, match="last site admin"):
        action(OPERATOR, cast.people["owner"])

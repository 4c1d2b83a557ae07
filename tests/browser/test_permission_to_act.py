from playwright.sync_api import expect

from tests.support.model import say, use
from tests.support.pages import press, send


def test_the_form_tries_a_command_against_what_is_typed_and_warns_of_full(team, open_page):
    page = open_page(f"{team.site.url}/p/{team.slug}/workers/add/", team.site.admin)
    verdict = page.locator("#verdict")
    page.get_by_label("Try a command").fill("npm test")
    expect(verdict).to_contain_text("Asks.")
    page.get_by_label("Autonomy").select_option("auto")
    expect(verdict).to_contain_text("Allowed.")
    page.get_by_label("Deny", exact=True).fill("Bash(npm:*)")
    page.keyboard.press("Tab")
    expect(verdict).to_contain_text("Denied.")
    expect(page.get_by_label("I understand what Full allows")).to_be_hidden()
    page.get_by_label("Autonomy").select_option("full")
    expect(page.get_by_label("I understand what Full allows")).to_be_visible()


def test_only_an_admin_is_offered_always_and_it_holds(team, model, open_page):
    url = f"{team.site.url}/p/{team.slug}/"
    admin, member = open_page(url, team.site.admin), open_page(url, team.invite())
    model.script(use("Bash", command="touch x"), use("Bash", command="touch x"), say("Twice"))
    send(member, "go")
    expect(member.get_by_role("button", name="For this chain")).to_be_visible()
    expect(member.get_by_role("button", name="Always")).to_be_hidden()
    press(admin, "Always")
    expect(member.locator("#messages")).to_contain_text("Twice")
    expect(member.locator(".card")).to_contain_text("Allowed always")

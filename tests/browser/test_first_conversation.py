import threading

from playwright.sync_api import expect

from tests.support.model import KEY, say, use
from tests.support.pages import press, send
from tests.support.site import PASSWORD, Team, wait_until


def start_wizard(site, open_page):
    page = open_page(site.setup_link)
    page.get_by_label("E-mail address").fill("admin@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Continue")
    return page


def finish_wizard(page):
    press(page, "Test")
    expect(page.get_by_text("It works")).to_be_visible()
    press(page, "Continue")
    expect(page.get_by_role("heading", name="Name your project")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("Web shop")
    press(page, "Continue")
    press(page, "Start chatting")


def test_from_the_wizard_to_an_approved_file_that_a_second_browser_watches(make_site, model, open_page):
    site = make_site().start()
    page = start_wizard(site, open_page)
    page.get_by_label("API key").fill(KEY)
    page.get_by_text("More options").click()
    page.get_by_label("Base URL").fill(model.url)
    finish_wizard(page)
    expect(page.locator("body[data-connected]")).to_be_attached()
    expect(open_page(site.setup_link).get_by_text("There is nothing here")).to_be_visible()

    second = open_page(page.url)
    second.get_by_label("Email").fill("admin@example.com")
    second.get_by_label("Password").fill(PASSWORD)
    press(second, "Sign in")
    expect(second.locator("body[data-connected]")).to_be_attached()

    gate = threading.Event()
    model.script(use("Write", file_path="hello.txt", content="Hi there"), say("Written **as asked**", gate=gate))
    send(page, "@dev please write hello.txt")
    expect(second.locator(".card")).to_contain_text("+Hi there")
    expect(second.locator("#team")).to_contain_text("needs approval")
    press(page, "Allow")
    expect(second.locator(".draft .text")).to_have_text("Written")
    gate.set()
    expect(second.locator("#messages .prose strong")).to_have_text("as asked")
    expect(second.locator(".draft")).to_have_count(0)
    expect(second.get_by_text("@dev answered")).to_be_visible()
    assert [file.read_text() for file in site.installation.seats.glob("*/workspace/hello.txt")] == ["Hi there"]


def test_with_no_key_the_scripted_model_drives_the_real_cli(make_site, open_page):
    site = make_site().start()
    page = start_wizard(site, open_page)
    page.get_by_label("Scripted model").check()
    finish_wizard(page)
    expect(page.locator(".banner")).to_contain_text("scripted model")
    send(page, "Please write a file")
    press(page, "Allow")
    expect(page.locator("#messages")).to_contain_text("No AI wrote it")
    assert list(site.installation.seats.glob("*/workspace/hello.md"))


def test_stop_and_retry(team, model, open_page):
    page = open_page(f"{team.site.url}/p/{team.slug}/", team.site.admin)
    model.script(say("never seen whole", gate=threading.Event()), say("second try"))
    send(page, "go")
    expect(page.locator(".draft .text")).to_have_text("never")
    late = open_page(page.url, team.site.admin)
    expect(late.locator(".draft .text")).to_have_text("never")
    press(page, "Stop")
    press(page, "Retry")
    expect(late.locator("#messages")).to_contain_text("second try")
    expect(late.get_by_role("button", name="Retry")).to_have_count(0)


def test_history_pages_in_and_a_reconnect_catches_up(make_site, model, open_page):
    team = Team(make_site().start(), model, handles=())
    for number in range(120):
        team.send(f"m{number}")
    page = open_page(f"{team.site.url}/p/{team.slug}/", team.site.admin)
    texts = page.locator("#messages .prose")
    expect(texts).to_have_count(50)
    for count in (100, 120):
        page.locator(".older").scroll_into_view_if_needed()
        expect(texts).to_have_count(count)
    before = team.site.pid_of("web")
    for service in ("web", "web-2"):
        team.site.kill(service)
    wait_until(lambda: team.site.pid_of("web") != before)
    for number in range(120, 125):
        team.send(f"m{number}")
    expect(texts).to_have_text([f"m{number}" for number in range(125)])


def test_a_refused_message_keeps_its_draft(team, open_page):
    page = open_page(f"{team.site.url}/p/{team.slug}/", team.site.admin)
    send(page, "word " * 20_001)
    expect(page.locator("#refusal")).to_contain_text("the limit is 100,000")
    page.reload()
    expect(page.get_by_role("textbox", name="Message")).to_have_value("word " * 20_001)


def test_a_list_is_searched_as_one_types_and_rows_are_retired_in_bulk(team, open_page):
    team.hire("qa")
    page = open_page(f"{team.site.url}/p/{team.slug}/workers/", team.site.admin)
    page.get_by_role("searchbox").fill("qa")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.wait_for_url("**q=qa**")
    page.get_by_label("Tick all").check()
    press(page, "Retire")
    expect(page.get_by_text("leave the team for good")).to_be_visible()
    press(page, "Retire")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).to_contain_text("@dev")

from playwright.sync_api import expect

from tests.browser.test_first_conversation import start_wizard
from tests.support.git import git
from tests.support.pages import press


def test_the_wizards_demo_mends_the_test_on_a_branch(make_site, open_page):
    site = make_site().start()
    page = start_wizard(site, open_page)
    page.get_by_label("Scripted model").check()
    press(page, "Continue")
    press(page, "Run the demo")
    expect(page.locator("#messages")).to_contain_text(
        "The reviewer says: I ran the tests on dev/task-1, and they pass", timeout=60_000
    )
    page.get_by_role("link", name="Changes").click()
    page.get_by_role("link", name="dev/task-1", exact=True).click()
    expect(page.locator(".diff")).to_contain_text("+    return cents - cents * percent // 100")
    press(page, "Check")
    expect(page.locator("#check")).to_contain_text("Passed")
    press(page, "Send to the local repository")
    expect(page.get_by_text("It is in the repository as agentroom/dev/task-1")).to_be_visible()
    [repository] = (site.installation.folder / "demos").iterdir()
    assert git(repository, "diff", "--name-only", "main", "agentroom/dev/task-1") == "prices.py"

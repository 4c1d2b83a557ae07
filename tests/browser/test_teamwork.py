from playwright.sync_api import expect

from tests.support.model import room, say
from tests.support.pages import find_box, press, send
from tests.support.site import Team, wait_until


def open_chat(team, open_page, visitor=None, page=""):
    opened = open_page(f"{team.site.url}/p/{team.slug}/{page}", visitor or team.site.admin)
    expect(opened.locator("body[data-connected]")).to_be_attached()
    return opened


def test_the_lead_plans_two_workers_deliver_one_asks_and_the_lead_sums_up(site, model, open_page):
    team = Team(site, model, ("lead", "dev", "qa"))
    model.script(
        room("create_task", title="Build the form", assignee="dev"),
        room("create_task", title="Check the form", assignee="qa", depends_on=[1]),
        say("Planned in two tasks."),
        lambda request: say(
            "Summary: built, and checked." if "Checked in" in request.prompt else "[NOOP]", repeat=True
        ),
        worker="lead",
    )
    model.script(room("complete_task", id=1, result="Built"), say("[NOOP]"), worker="dev")
    model.script(
        room("ask_user", question="Which browser matters most?", options=["Firefox", "Safari"]),
        say("[NOOP]"),
        lambda request: room("complete_task", id=2, result=f"Checked in {request.prompt.split()[-2]}"),
        say("[NOOP]"),
        worker="qa",
    )
    member = team.invite()
    board, page = open_chat(team, open_page, member, "board/"), open_chat(team, open_page, member)
    send(page, "We need a sign-up form")
    expect(board.locator("[data-status=doing]")).to_contain_text("Check the form")
    expect(board.locator("#inbox-count")).to_have_text("1")
    press(page, "Safari")
    expect(page.locator("#messages")).to_contain_text("Summary: built, and checked.")
    expect(page.locator("#messages")).to_contain_text("Checked in Safari")
    expect(board.locator("[data-status=done] .task")).to_have_count(2)
    expect(board.locator("#inbox-count")).to_be_empty()
    assert set(team.settle()) == {"done"} and "NOOP" not in str(team.messages())
    live = page.locator("#messages").inner_text()
    page.reload()
    assert page.locator("#messages").inner_text() == live


def test_dragging_a_card_finishes_its_task_for_everyone(team, open_page):
    team.create(f"{team.path}/tasks", title="Drag me")
    page, other = (open_chat(team, open_page, page="board/") for _ in range(2))
    page.locator(".task").drag_to(page.locator("[data-status=done]"))
    expect(other.locator("[data-status=done]")).to_contain_text("Drag me")


def test_the_composer_completes_previews_and_leaves_an_ime_alone(team, open_page):
    team.hire("designer")
    page = open_chat(team, open_page)
    box = find_box(page)
    box.press_sequentially("交给@de")
    expect(page.get_by_role("option")).to_have_count(2)
    for event in ({"isComposing": True}, {"keyCode": 229}):
        box.dispatch_event("keydown", {"key": "Enter", **event})
    expect(box).to_have_value("交给@de")
    box.press("ArrowDown")
    box.press("Enter")
    expect(box).to_have_value("交给@designer ")
    expect(page.locator("#preview")).to_have_text("Wakes @designer")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(box).to_have_value("交给@designer ")
    assert not team.messages()


def test_reply_edit_and_delete(site, model, open_page):
    team = Team(site, model, handles=())
    page = open_chat(team, open_page)
    for text in ("one", "two"):
        send(page, text)
    texts = page.locator("#messages .prose")
    expect(texts).to_have_text(["one", "two"])
    texts.first.hover()
    press(page, "Edit")
    expect(find_box(page)).to_have_value("one")
    send(page, "uno")
    expect(texts).to_have_text(["uno", "two"])
    texts.first.hover()
    press(page, "Reply")
    send(page, "three")
    expect(page.locator(".quote")).to_contain_text("uno")
    page.on("dialog", lambda dialog: dialog.accept())
    texts.first.hover()
    press(page, "Delete")
    expect(page.locator("#messages")).not_to_contain_text("uno")


def test_html_is_framed_without_its_scripts_and_a_big_file_keeps_the_draft(site, model, open_page):
    page = open_chat(Team(site, model, handles=()), open_page)
    chooser = page.locator("[type=file]")
    find_box(page).fill("my draft")
    chooser.set_input_files({"name": "big.bin", "mimeType": "text/plain", "buffer": b"x" * (25 * 2**20 + 1)})
    expect(page.locator("#refusal")).to_contain_text("big.bin is larger")
    expect(find_box(page)).to_have_value("my draft")
    html = b"<h1>Still</h1><script>document.querySelector('h1').textContent = 'Ran'</script>"
    chooser.set_input_files({"name": "page.html", "mimeType": "text/html", "buffer": html})
    press(page, "Send")
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("Still")


def test_another_channel_shows_unread_and_a_mention_raises_a_notification(team, open_page):
    member = team.invite()
    page = open_chat(team, open_page, member)
    page.evaluate(
        """() => {
            document.hasFocus = () => false;
            window.Notification = class { static permission = "granted"; constructor(_, { body }) { window.shown = body; } };
        }"""
    )
    team.open_channel("news")
    link = page.get_by_role("link", name="news")
    expect(link).to_be_visible()
    team.send(f"@{member.email.split('@')[0]} read this", "news")
    expect(link).to_have_class("unread")
    assert wait_until(lambda: page.evaluate("window.shown")).endswith("read this")


def test_a_deleted_message_leaves_the_quote_of_a_reply_that_woke_a_worker(team, open_page):
    team.model.script(say("Seen"))
    quoted = team.send(f"@{team.invite().email.split('@')[0]} the password is hunter2")["id"]
    team.send("@dev look", reply_to=quoted)
    team.settle()
    page = open_chat(team, open_page)
    expect(page.locator(".quote")).to_contain_text("hunter2")
    team.api.delete(f"{team.path}/channels/general/messages/{quoted}")
    expect(page.locator("#messages")).not_to_contain_text("hunter2")


def test_a_refused_edit_does_not_swallow_the_draft(site, model, open_page):
    page = open_chat(Team(site, model, handles=()), open_page)
    send(page, "one")
    find_box(page).fill("my draft")
    page.locator("#messages .prose").hover()
    press(page, "Edit")
    expect(find_box(page)).to_have_value("one")
    page.route("**/edit/", lambda route: route.abort())
    send(page, "uno")
    expect(page.locator("#refusal")).not_to_be_empty()
    expect(find_box(page)).to_have_value("uno")
    page.keyboard.press("Escape")
    expect(find_box(page)).to_have_value("my draft")

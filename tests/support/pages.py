def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def find_box(page):
    return page.get_by_role("textbox", name="Message")


def send(page, text):
    find_box(page).fill(text)
    page.keyboard.press("Enter")

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.chat.access import find_messages
from apps.chat.attachments import clean_name
from apps.chat.models import Attachment, Message

TEXTS = [
    "Tiếng Việt rất đẹp",
    "请部署数据库迁移",
    "データベースを更新",
    "Straße zum Café",
    "see user_id in main.py",
    "배포를 시작합니다",
]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *[(query, 0) for query in ("tieng viet", "DEP", "Việt", "Vie\u0323\u0302t")],
        *[(query, 1) for query in ("数据库", "库", "部署 迁移")],
        ("ベース", 2), ("strasse cafe", 3), ("stra", 3), ("user_id main.py", 4), ("배포", 5),
        *[(query, None) for query in ("据数", "viet cafe", "", "&|!:*'")],
    ],
)  # fmt: skip
def test_search_ignores_accents_and_finds_unspaced_scripts(cast, query, found):
    for text in TEXTS:
        cast.say(text)
    assert [each.text for each in find_messages(cast.actor("member"), query)] == (
        [] if found is None else [TEXTS[found]]
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30))
def test_a_message_is_found_by_its_own_text(cast, text):
    message = cast.say(f"word {text}")
    assert message in find_messages(cast.actor("member"), message.text)


def test_the_longest_message_of_distinct_words_is_indexed(cast):
    text = "".join(chr(0x20000 + (number * number + number // 7) % 40_000) for number in range(100_000))
    assert cast.say(text) in find_messages(cast.actor("member"), text[-4:])


def attach(cast, name, content=b"<script>alert(1)</script>"):
    cast["member"].post("/p/shop/c/general/post/", {"files": ContentFile(content, name)})
    return f"/p/shop/c/general/files/{Attachment.objects.latest('id').pk}/"


@pytest.mark.parametrize(
    ("name", "query", "destination", "shown_as"),
    [
        ("a.PNG", "", "image", "image/png"),
        ("a.html", "?frame", "iframe", "text/html"),
        ("a.html", "?frame", "document", None),
        ("a.html", "", "iframe", None),
        ("a.svg", "?frame", "iframe", None),
        ("a.js", "", "script", None),
    ],
)
def test_only_images_and_framed_html_are_shown_and_nothing_runs(cast, name, query, destination, shown_as):
    response = cast["member"].get(attach(cast, name) + query, headers={"Sec-Fetch-Dest": destination})
    assert response["Content-Type"].startswith(shown_as or "application/octet-stream")
    assert response["Content-Disposition"].startswith("inline" if shown_as else "attachment")
    assert response["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


def test_a_file_past_the_limit_is_refused_and_nothing_is_stored(cast):
    form = {"text": "Hi", "files": ContentFile(b"x" * (25 * 2**20 + 1), "big.bin")}
    response = cast["member"].post("/p/shop/c/general/post/", form)
    assert (response.status_code, response.text) == (422, "big.bin is larger than the limit of 25 MB.")
    assert not Message.objects.exists()


def test_files_go_with_their_message(cast, django_capture_on_commit_callbacks):
    for _ in range(2):
        message = cast.say("Hi", key="k", files=[ContentFile(b"x", "a.txt")])
    assert len(default_storage.listdir(str(cast.project.pk))[1]) == 1
    with django_capture_on_commit_callbacks(execute=True):
        cast["member"].post(f"/p/shop/c/general/messages/{message.pk}/delete/")
    assert not default_storage.listdir(str(cast.project.pk))[1]


@given(st.text(max_size=300))
def test_any_name_becomes_one_harmless_part_of_a_path(name):
    cleaned = clean_name(name)
    assert cleaned.strip(".") and len(cleaned.encode()) <= 200 and not set(cleaned) & set('/\\\0\n"<>')


def test_an_edited_message_is_still_found_by_the_name_of_its_file(cast):
    message = cast.say("Here", files=[SimpleUploadedFile("budget.csv", b"1")])
    api = cast.api("member")
    api.send("patch", f"/projects/shop/channels/general/messages/{message.pk}", text="There")
    assert [each["text"] for each in api.get("/projects/shop/search?q=budget").json()["items"]] == ["There"]

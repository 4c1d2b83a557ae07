import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.runner.meter import Meter
from apps.runner.paths import NOWHERE, resolve_path
from apps.runner.protocol import Persona
from apps.runner.screening import Refused, screen_request
from apps.runner.scripted import build_message, stream_message

USAGE = {"input_tokens": 11, "cache_read_input_tokens": 22, "output_tokens": 33}
MESSAGE = build_message("m", [{"type": "text", "text": "xin chào 你好 " * 20}], USAGE)
STREAM = b"".join(stream_message(MESSAGE))
PERSONA = Persona(runtime="claude", model="m", instructions="", tools=())


@given(st.lists(st.integers(0, len(STREAM)), max_size=12), st.booleans())
def test_counts_are_exact_however_the_stream_is_chopped(cuts, crlf):
    stream, meter = STREAM.replace(b"\n", b"\r\n") if crlf else STREAM, Meter(streaming=True)
    edges = [0, *sorted(cuts), len(stream)]
    for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        meter.feed(stream[start:end])
    assert (meter.finish(request_bytes=1), meter.exact) == (USAGE, True)


def test_a_cut_stream_is_estimated():
    meter = Meter(streaming=True)
    meter.feed(STREAM[: len(STREAM) // 2])
    usage = meter.finish(request_bytes=4000)
    assert not meter.exact and usage["input_tokens"] == 11 and usage["output_tokens"] > 1


def test_a_plain_reply_is_metered():
    meter = Meter(streaming=False)
    meter.feed(json.dumps(MESSAGE).encode())
    assert (meter.finish(request_bytes=1), meter.exact) == (USAGE, True)


@pytest.mark.parametrize(
    "body",
    [
        '{"model": "other"}',
        '{"model": "other", "model": "m"}',
        '{"model": "m", "tools": [{"type": "web_search_20250305", "name": "web_search"}]}',
        '{"model": "m", "mcp_servers": [{"url": "https://a.example"}]}',
        '{"model": "m", "messages": [{"content": [{"type": "image", "source": {"type": "url", "url": "u"}}]}]}',
        "[]",
        "[" * 100_000,
    ],
    ids=lambda body: body[:50],
)
def test_a_request_outside_the_turns_grant_is_refused(body):
    with pytest.raises(Refused):
        screen_request(body.encode(), PERSONA)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("paths").resolve() / "work"
    (root / "a/b").mkdir(parents=True)
    for name, target in {"in": "a/b", "a/up": "..", "abs": root / "a", "out": "/etc", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    return root


@given(parts=st.lists(st.sampled_from(["a", "b", "in", "up", "abs", "out", "..", ".", "new", "work"]), max_size=7))
def test_a_path_counts_as_inside_only_if_the_system_agrees(workspace, parts):
    path = "/".join(parts)
    resolved = resolve_path(path, workspace=str(workspace), on_host=workspace)
    if f"{resolved}/".startswith(f"{workspace}/"):
        assert resolved == os.path.realpath(workspace / path)


def test_links_are_followed_as_the_sandbox_sees_them(workspace):
    def resolve(path):
        return resolve_path(path, workspace="/workspace", on_host=workspace)

    assert [resolve(each) for each in ("in/x", "out/passwd", "loop")] == ["/workspace/a/b/x", "/etc/passwd", NOWHERE]

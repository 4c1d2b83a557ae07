import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.site import Team


def read_until(socket, is_wanted):
    frames = []
    while not (frames and is_wanted(frames[-1])):
        frames.append(json.loads(socket.recv(20)))
    return frames


def expect_closed(socket, code):
    with pytest.raises(ConnectionClosed) as closed:
        read_until(socket, lambda frame: "after the end" in str(frame))
    assert closed.value.rcvd.code == code


@pytest.fixture
def quiet(site, model):
    return Team(site, model, handles=())


@pytest.mark.parametrize(
    ("who", "admitted"),
    [("anonymous", False), ("outsider", False), ("guest", False), ("member", True), ("admin", True)],
)
def test_only_a_channels_readers_can_listen_and_nobody_can_write(quiet, site, model, who, admitted):
    def listen():
        query = f"channel={quiet.channel_id()}"
        if who == "anonymous":
            return connect(f"ws://127.0.0.1:{site.port}/p/{quiet.slug}/live?{query}", origin=site.url, proxy=None)
        visitor = Team(site, model, ()).invite("admin") if who == "outsider" else quiet.invite(who)
        return visitor.listen(quiet.slug, query)

    if not admitted:
        with pytest.raises(InvalidStatus, match="403"):
            listen()
        return
    with listen() as socket:
        socket.send('{"type": "post", "text": "Hi"}')
        expect_closed(socket, 4400)
    assert not quiet.messages()


def test_another_sites_page_cannot_listen(quiet, site):
    with pytest.raises(InvalidStatus, match="403"):
        site.admin.listen(quiet.slug, origin="http://127.0.0.1:1")


@pytest.mark.parametrize("how", ["removed", "made a guest", "signed out"])
def test_losing_access_ends_the_socket(quiet, how):
    member = quiet.invite()
    with member.listen(quiet.slug, f"channel={quiet.channel_id()}") as socket:
        quiet.send("before")
        read_until(socket, lambda frame: "before" in str(frame))
        if how == "removed":
            quiet.api.delete(f"{quiet.path}/members/{member.email}")
        elif how == "made a guest":
            quiet.api.put(f"{quiet.path}/members/{member.email}", json={"role": "guest"})
        else:
            member.post("/sign-out/")
        quiet.send("after the end")
        expect_closed(socket, 4403)


def test_reconnecting_during_a_burst_leaves_no_gap_and_no_repeat(quiet, site):
    query, seen, after = f"channel={quiet.channel_id()}", [], 0
    assert site.admin
    with ThreadPoolExecutor(4) as pool:
        pool.map(lambda number: quiet.send(f"m{number}"), range(120))
        while 120 not in seen:
            with site.admin.listen(quiet.slug, f"{query}&after={after}") as socket:
                update = read_until(socket, lambda frame: frame["type"] == "update")[-1]
                seen += map(int, re.findall(r'data-seq="(\d+)"', update["messages"]))
                after = update["rev"]
    assert seen == list(range(1, 121))

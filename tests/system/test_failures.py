"""Our own processes die, and each message still gets exactly one reply."""

import signal
import threading

import pytest

from tests.support.model import say, use
from tests.support.site import Site, Team, wait_until

pytestmark = pytest.mark.xdist_group("failures")


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("fragile")) as site:
        yield site


@pytest.fixture
def team(fragile, model):
    before = len(fragile.log)
    fragile.wait_healthy()
    yield Team(fragile, model)
    print(fragile.log[before:])


def start_slow_turn(team, *steps):
    gate = threading.Event()
    team.model.script(*steps, say("the reply", gate=gate), say("the reply"))
    team.send("go")
    wait_until(lambda: len(team.model.requests) > len(steps))
    return gate


def expect_one_reply(team):
    wait_until(
        lambda: team.site.sql("SELECT 1 FROM chat_message WHERE kind = 'worker' AND channel_id = %s", team.channel), 20
    )
    team.site.wait_healthy()
    assert (team.settle(), team.texts("worker")) == (["done"], ["the reply"])


@pytest.fixture(autouse=True)
def _channel(team):
    team.channel = team.channel_id()


def test_killing_the_turn_worker_ends_in_one_reply_and_exact_counts(team, model):
    gate = start_slow_turn(team, use("Glob", pattern="earlier-*"))
    team.site.kill("turns")
    gate.set()
    expect_one_reply(team)
    assert "interrupted" in model.requests[-1].prompt and "Glob earlier-*" in model.requests[-1].prompt
    wait_until(lambda: team.usage() == model.served)


@pytest.mark.parametrize("service", ["valkey", "web", "clock", "runner"])
def test_killing_a_service_mid_turn_ends_in_one_reply(team, service):
    gate, before = start_slow_turn(team), team.site.pid_of(service)
    team.site.kill(service)
    wait_until(lambda: team.site.pid_of(service) != before)
    gate.set()
    expect_one_reply(team)


def test_killing_postgres_mid_turn_ends_in_one_reply(team):
    gate = start_slow_turn(team)
    team.site.kill("postgres")
    gate.set()
    wait_until(lambda: team.site.run("doctor", check=False).returncode == 0)
    expect_one_reply(team)


def test_a_task_that_valkey_lost_is_sent_again(team, model):
    model.script(say("the reply"))
    team.site.kill("turns", signal.SIGSTOP)
    team.send("one", key="k")
    team.site.kill("valkey")
    team.send("one", key="k")
    team.site.kill("turns", signal.SIGCONT)
    expect_one_reply(team)


def test_a_frozen_turn_worker_cannot_write_once_its_lease_is_gone(team):
    gate = start_slow_turn(team)
    team.site.kill("turns", signal.SIGSTOP)
    gate.set()
    wait_until(lambda: team.states() == ["queued"])
    team.site.kill("turns", signal.SIGCONT)
    expect_one_reply(team)


def test_a_restart_requeues_without_counting_and_resumes_the_session(team, model):
    team.model.script(say("noted"))
    team.ask("the word is quince")
    model.script(say("never seen whole", gate=threading.Event()), say("the reply"))
    team.send("go")
    wait_until(lambda: len(model.requests) == 2)
    team.site.restart()
    assert (team.settle(), team.texts("worker")) == (["done", "done"], ["noted", "the reply"])
    assert "quince" in model.requests[-1].history and "quince" not in model.requests[-1].prompt
    assert team.site.sql("SELECT max(crashes) FROM turns_turn WHERE channel_id = %s", team.channel) == [(0,)]
    wait_until(lambda: team.get("/usage")["calls"] == 3)
    assert team.get("/usage")["estimated_calls"] == 1


def test_an_approval_given_after_a_full_restart_runs_the_call_once(team, model):
    append = use("Bash", command="echo ran >> log.txt")
    model.script(append, append, append, say("the reply"))
    team.send("go")
    team.pending()
    team.site.restart()
    assert team.states() == ["waiting"] and not team.site.clis()
    team.decide("allow")
    team.decide("deny")  # The grant was for one use.
    expect_one_reply(team)
    assert (team.workspace() / "log.txt").read_text() == "ran\n"
    assert "now approved" in model.requests[1].prompt

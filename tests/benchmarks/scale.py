"""Pages and API lists of a project with a million messages, model calls and audit entries."""

from tests.benchmarks import report, time_median
from tests.support.site import Team

ROWS = 1_000_000
WORDS = "(SELECT string_agg('w' || (hashint8(n * 31 + i) & 16383), ' ') FROM generate_series(1, 20) i)"
PAGES = [
    "c/general/",
    "c/general/history/?before=500000",
    "c/general/?at=1234",
    "workers/",
    "turns/",
    "audit/",
    "board/",
    "board/tasks/",
]
REPORTS = [
    "costs/",
    *(f"search/?q={words}" for words in ("w1234", "w12", "w77+w4321", "common", "absent", "common+absent")),
]
ROUTES = ["/channels/general/messages?after=500000", "/turns", "/tasks", "/approvals?state=pending"]


def multiply(site, table, **changed):
    """Copies the table's newest row, with some columns made from the copy's number, `n`."""
    query = "SELECT column_name FROM information_schema.columns WHERE table_name = %s AND is_generated = 'NEVER'"
    columns = [name for (name,) in site.sql(query, table) if name != "id"]
    values = ", ".join(changed.get(name, f'model."{name}"') for name in columns)
    source = f"(SELECT * FROM {table} ORDER BY id DESC LIMIT 1) model, generate_series(1, {ROWS}) n"
    names = ", ".join(f'"{name}"' for name in columns)
    site.sql(f"SET session_replication_role = replica; INSERT INTO {table} ({names}) SELECT {values} FROM {source}")


def measure(site, model):
    assert site.admin
    team = Team(site, model)
    team.ask("Hello")
    for number in range(200):
        team.create(f"{team.path}/tasks", title=f"Task {number}", depends_on=[number] if number else [])
    team.hire("last")
    multiply(
        site,
        "chat_message",
        seq="n + 2",
        rev="n + 99",
        text=WORDS,
        words=f"('common ' || {WORDS})::tsvector",
        html=f"'<p>' || {WORDS} || '</p>'",
        chain_id="NULL",
    )
    site.sql(f"UPDATE chat_channel SET last_seq = {ROWS + 2}, last_rev = {ROWS + 99}")
    multiply(site, "usage_modelcall", key="gen_random_uuid()", input_tokens="n % 5000")
    multiply(site, "audit_entry", target_id="n")
    site.sql("VACUUM ANALYZE")

    def slowest(client, prefix, paths):
        times = {path: time_median(lambda: client.get(prefix + path).raise_for_status(), 7) for path in paths}  # noqa: B023
        path = max(times, key=times.get)
        return f"{times[path]:.0f} ms (`{path}`)"

    pages = site.admin.http, f"/p/{team.slug}/"
    report("At 1M rows: slowest page", slowest(*pages, PAGES), "≤ 100 ms")
    report("At 1M rows: slowest API list", slowest(site.api, team.path, ROUTES), "≤ 100 ms")
    report("At 1M rows: slowest search or report", slowest(*pages, REPORTS), "≤ 250 ms")
    team.ask("Hello")
    warm = time_median(lambda: team.messages(after=team.send("Hello")["seq"], wait=30)[0], 11)
    report("At 1M rows: message sent → reply received, warm seat", f"{warm:.0f} ms")

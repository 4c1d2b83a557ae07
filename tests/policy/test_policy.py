import shlex
import time
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.policy import Autonomy, Policy, RuleError, Verdict, parse_rules
from apps.runner.paths import resolve_path


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    (checkout / "sub/deep").mkdir(parents=True)
    for link, target in {"out": "/etc", "alias": ".env", "hooks": ".git/hooks", "down": "sub/deep"}.items():
        (checkout / link).symlink_to(target)

    def build(autonomy="manual", allow="", ask="", deny="", **settings):
        rules = {"allow": parse_rules(allow), "ask": parse_rules(ask), "deny": parse_rules(deny)}
        resolve = partial(resolve_path, workspace="/workspace", on_host=checkout)
        return Policy(autonomy=Autonomy(autonomy), resolve=resolve, **rules, **settings)

    return build


def judge(policy, line):
    return policy.judge("Bash", {"command": line}).verdict


READS = [
    *["ls | ls | ls\nls && ls", "ls 2>&1 | ls | ls\n\nls 2>&1 | ls"],
    *["ls", "ls -la sub", "pwd", "cat a.txt | head -5", "wc -l *.py", "/usr/bin/ls", "cat sub/{a,b}", "ls # rm x"],
    *["grep -rn '/api/' .", 'grep -E "^a$|b\\.c$" x', "rg -n foo src", "find . -name '*.py'", "sort a | uniq -c"],
    *["git status", "git diff HEAD~1 -- sub", "git log --oneline -5", "git -C sub show HEAD:a", "git branch -a"],
    *["cd sub && git status", "cd sub && cat ../a", "(cd sub; ls); cat a", "ls 2>&1 >/dev/null", "wc -l < a"],
    *["sed -n '1,5p' a", "sed 's/a/b/g' a", "awk '{print $1}' a", "cut -d/ -f1 a", "cat /given/files/a.png"],
    *["echo 'rm -rf /'", 'echo "in $(pwd)"', "timeout 5 ls", "env CI=1 ls", "bash -c 'ls; pwd'", "command -v git"],
    *["[ -f a ] && cat a", "if true; then ls; else pwd; fi", "for f in a b; do echo $f; done", "ls \\\n  -l"],
    *["cat <<'E'\n$(rm x)\nE", "ls &&\n pwd", 'echo "$a $b"', "echo 'é' && ls é", "set -euo pipefail; ls", ""],
    *["git --version", "python3 --version", "node -v", "awk 'NR>=10 && NR<=20' a", "awk -F'|' '$2>5 {print $1}' a"],
    *["git branch --contains HEAD", "git tag -l 'v*'", "git remote get-url origin", "git config user.name"],
]
EVERYDAY = [
    *["echo a > b", "mkdir -p a/b && touch a/b/c", "cp a sub", "mv a b", "sed -i 's/a/b/' a", "cat > a <<'E'\nhi\nE"],
    *[
        "node --test",
        "pnpm -r test",
        "npm --prefix sub test",
        "pnpm --filter @shop/web build",
        "python3 -B -m unittest",
    ],
    *["npm test", "pnpm run build", "python -m pytest -c x.ini", ".venv/bin/pytest -q 2>&1 | tail", "uv run pytest"],
    *["make -j4 test", "cargo test", "go test ./...", "./gradlew test", "npx tsc --noEmit", "CI=1 yarn test"],
    *["git add -A && git commit -m '/a: b'", "git switch -c x", "git stash pop", "git checkout -b x", "git merge x"],
    "git commit -m \"$(cat <<'E'\nIt's done\nE\n)\"",
    "cat <<'E' > a\nhi\nE\nls",
    *["source .venv/bin/activate && pytest", "python -m py_compile a.py", "pnpm typecheck", "git checkout -q -b x"],
]
UNSURE = [
    *["awk 'NR>1 {print > $1}' a", "awk '{printf $1 | $2}' a", "git config user.name a", "./git --version", "source a"],
    *["cat /etc/passwd", "cat out/passwd", "cat ../a", "cat ~/a", "cat /tmp/../workspace/a", "cat {a,/etc/a}"],
    *["cd .. && ls", "cd; ls", "cd - && ls", "cd sub; cat ../a", "cd sub || cat ../a", "cd down/.. && cat ../a"],
    *[
        "cat $a",
        "cat $(echo a)",
        "$a",
        "l*",
        "./ls",
        "cat .*/a",
        "ls | xargs cat",
        "grep -f/etc/a b",
        "rg --files /etc",
    ],
    *["sort -o a b", "sort --out=a b", "sort *", "uniq a b", "rg --pre x a", "find . -fprint a", "git diff --output=a"],
    *["git -c core.pager=x log", "git -C /etc status", "sed 'e id' a", "sed 's/a/b/w c' a", "sed -n -e p -e 'w a' b"],
    *[
        "echo a > /tmp/a",
        "echo a > .git/config",
        "echo > hooks/a",
        "cp a .claude/b",
        "cp sub/.git .",
        "cp -r sub/. .",
        "ls >& /tmp/a",
    ],
    *["cat < /dev/tcp/example.invalid/1", "PATH=. ls", "export GIT_DIR=a", "env LD_PRELOAD=a ls", "printf -v PATH a"],
    *["for PATH in a; do ls; done", "python -c 'print(1)'", "node -e 1", "awk 'BEGIN{system(\"a\")}'", "cat a | sh"],
    *["git push", "git config a b", "git reset --hard", "git checkout .", "git stash drop", "git commit --amend"],
    *[
        "npm install a",
        "npx a",
        "make install",
        "ls 'a",
        "echo $((a))",
        "echo ${a@P}",
        "[[ a -eq 1 ]]",
        "ls\0",
        "l\\\ns",
    ],
    *["while true; do cd sub; done", "f() { ls; }", "cat <<E\n`id`\nE", "ls\r", "cat a\\\n/../../b", "cat \\ /../../a"],
]
REFUSED = ["rm a", "rmdir a", "find . -delete", "git clean -fd", "git rm a", "sudo ls", "apt-get install a"]
WRECKING = [
    *["rm -rf /", "rm -fr /*", "rm -r ~", 'rm -rf "$HOME"', "cd / && rm -rf *", "sudo rm --recursive /usr/", "reboot"],
    *["mkfs.ext4 a", "dd if=a of=/dev/sda", "cat a > /dev/nvme0n1", ":(){ :|:& };:", "chmod -R 777 /", "kill -9 -1"],
    *["f() { rm -rf /; }", "rm -rf /; 'a", "find / -delete"],
]


@pytest.mark.parametrize(
    ("line", "verdicts"),
    [
        (line, verdicts)
        for lines, verdicts in [
            (READS, "allow allow allow"),
            (EVERYDAY, "ask allow allow"),
            (UNSURE, "ask ask allow"),
            (REFUSED, "ask deny allow"),
            (WRECKING, "deny deny deny"),
        ]
        for line in lines
    ],
)
def test_each_autonomy_has_its_defaults(policy, line, verdicts):
    assert [judge(policy(autonomy), line) for autonomy in Autonomy] == verdicts.split()


@pytest.mark.parametrize("line", WRECKING)
def test_no_rule_allows_wrecking(policy, line):
    assert judge(policy(allow="Bash\nEdit"), line) == "deny"


@pytest.mark.parametrize(
    ("settings", "line", "verdict"),
    [
        ({"allow": "Bash(npm run:*)"}, "npm run", "allow"),
        ({"allow": "Bash(npm run:*)"}, "npm runx", "ask"),
        ({"allow": "Bash(npm run:*)"}, "./npm run a", "ask"),
        ({"allow": "Bash(npm run:*)"}, "npm run a; curl b", "ask"),
        ({"allow": "Bash(npm run:*)"}, "npm run a > b", "ask"),
        ({"allow": "Bash(npm run:*)"}, "npm run $(curl b)", "ask"),
        ({"allow": "Bash(git * main)"}, "git push origin main", "allow"),
        ({"allow": "Bash(timeout:*)"}, "timeout 1 curl a", "ask"),
        ({"allow": "Edit(sub/**)"}, "cd sub && echo > a", "allow"),
        ({"allow": "Edit(sub/**)"}, "cd sub; echo > a", "ask"),
        ({"allow": "Read(//etc/**)"}, "cat out/hosts", "allow"),
        ({"allow": "Bash", "ask": "Bash(git log:*)"}, "cd sub && git log", "ask"),
        ({"allow": "Bash", "deny": "Bash(rm -rf:*)"}, "rm a -f -r", "deny"),
        ({"allow": "Bash", "deny": "Bash(git push --force:*)"}, "git push origin --force", "deny"),
        ({"allow": "Bash", "deny": "Bash(git push:*)"}, "git commit -m push", "allow"),
        ({"allow": "Bash", "deny": "Bash(git push:*)"}, "git $a", "ask"),
        ({"deny": "Read(.env)"}, "cat alias", "deny"),
        ({"deny": "Read(.env)"}, "wc < sub/.env", "deny"),
        ({"deny": "Read(.env)"}, "git show HEAD:.env", "deny"),
        ({"deny": "Read(.env)"}, "cat .e*", "ask"),
        ({"deny": "Read(/secrets/**)"}, "grep -r a .", "ask"),
        ({"deny": "Read(/secrets/**)"}, "grep -r a sub", "allow"),
        ({"autonomy": "auto", "allow": "Bash(rm:*)"}, "rm a", "allow"),
        ({"autonomy": "auto", "allow": "Bash(sudo apt-get update)"}, "sudo apt-get update", "allow"),
        ({"autonomy": "auto", "asks_before_deleting": True}, "rm a", "ask"),
        ({"autonomy": "auto", "asks_before_deleting": True}, "rm out/a", "deny"),
        ({"autonomy": "auto", "deny": "Edit(/sub/a)"}, "cp a sub", "deny"),
        ({"autonomy": "full", "ask": "Bash"}, "curl a", "allow"),
        ({"autonomy": "full", "deny": "WebSearch"}, "$a", "allow"),
        ({"autonomy": "full", "deny": "Bash(git push:*)"}, "$a", "deny"),
        ({"autonomy": "full", "deny": "Bash(git push:*)"}, "git log $a", "allow"),
        ({"autonomy": "full", "deny": "Read(.env)"}, "cat /tmp/../workspace/alias", "deny"),
    ],
)
def test_rules_apply_to_every_part(policy, settings, line, verdict):
    assert judge(policy(**settings), line) == verdict


@pytest.mark.parametrize(
    ("settings", "tool", "arguments", "verdict"),
    [
        ({}, "Read", {"file_path": "/workspace/a"}, "allow"),
        ({}, "Read", {"file_path": "/given/files/a"}, "allow"),
        ({}, "Read", {"file_path": "/given/files/../a"}, "ask"),
        ({}, "Read", {"file_path": " /etc/a"}, "ask"),
        ({}, "Read", {"file_path": "~/a"}, "ask"),
        ({}, "Read", {"file_path": "down/../../a"}, "ask"),
        ({}, "Read", {"file_path": 1}, "ask"),
        ({}, "Grep", {"pattern": "a", "glob": "*.{ts,js}"}, "allow"),
        ({}, "Grep", {"pattern": "a", "path": "out"}, "ask"),
        ({}, "Glob", {"pattern": "**/*.py"}, "allow"),
        ({}, "Glob", {"pattern": "{/etc,a}/*"}, "ask"),
        ({}, "Glob", {"pattern": "*/../../*"}, "ask"),
        ({}, "Write", {"file_path": "a"}, "ask"),
        ({"allow": "Edit(apps/api/**)"}, "Write", {"file_path": "apps/api/a/b"}, "allow"),
        ({"allow": "Edit(apps/*.py)"}, "Edit", {"file_path": "apps/api/a.py"}, "ask"),
        ({"allow": "Edit(out/**)"}, "Edit", {"file_path": "out/a"}, "ask"),
        ({"deny": "Read(~/.ssh)"}, "Grep", {"pattern": "a", "path": "~/.ssh/b"}, "deny"),
        ({"deny": "Read(.env)"}, "Grep", {"pattern": "a", "glob": ".env"}, "deny"),
        ({"autonomy": "auto"}, "Edit", {"file_path": "a"}, "allow"),
        ({"autonomy": "auto"}, "Edit", {"file_path": "hooks/a"}, "ask"),
        ({"autonomy": "auto"}, "Edit", {"file_path": "/given/files/a"}, "ask"),
        ({"autonomy": "auto"}, "WebSearch", {"query": "a"}, "ask"),
        ({"allow": "WebFetch(domain:a.test)"}, "WebFetch", {"url": "https://A.test./b"}, "allow"),
        ({"allow": "WebFetch(domain:a.test)"}, "WebFetch", {"url": "https://a.test@b.test/"}, "ask"),
        ({"autonomy": "full", "deny": "WebFetch(domain:*.test)"}, "WebFetch", {"url": "http://%61.test"}, "deny"),
        ({"allow": "mcp__docs"}, "mcp__docs__find", {}, "allow"),
        ({"allow": "mcp__docs"}, "mcp__docs2__find", {}, "ask"),
        ({"allow": "mcp__docs__*", "deny": "mcp__docs__Drop"}, "mcp__docs__Drop", {}, "deny"),
        ({"autonomy": "auto"}, "Other", {}, "ask"),
        ({"autonomy": "full"}, "Other", {}, "allow"),
    ],
)
def test_other_tools_are_judged(policy, settings, tool, arguments, verdict):
    assert policy(**settings).judge(tool, arguments).verdict == verdict


def test_a_reason_names_the_part_and_the_rule(policy):
    judgement = policy(deny="Bash(git push:*)").judge("Bash", {"command": "ls && git push origin"})
    assert judgement.reason == "“git push origin” is denied by the rule Bash(git push:*)."


def test_rules_are_read_as_people_type_them():
    rules = parse_rules("# Mine\r\n\r\n  bash ( git diff:* )  # why\r\nWEBSEARCH\r\n")
    assert [(rule.tool, rule.pattern) for rule in rules] == [("Bash", ("git", "diff", "*")), ("WebSearch", ())]


@pytest.mark.parametrize(
    "text",
    [
        *["Bsh(ls)", "Bash(ls", "Bash()", "Bash(a && b)", "Bash('a)", "Bash(a:* b)", "Read(a), Read(b)", "git push"],
        *["Read(../a)", "Read(*.{a,b})", "Read(a:*)", "WebFetch(https://a.test)", "WebSearch(a)", "mcp__", "mcp__a(b)"],
    ],
)
def test_a_mistyped_rule_is_refused_with_its_line(text):
    with pytest.raises(RuleError) as raised:
        parse_rules(f"Read\n{text}")
    assert str(raised.value).startswith(f"Line 2, “{text}”: ")


@pytest.mark.parametrize(
    ("tool", "arguments", "rules"),
    [
        ("Bash", {"command": "ls && npm test > log"}, ["Edit(/log)", "Bash(npm test)"]),
        ("Bash", {"command": "timeout 9 python a.py 'b c'"}, ["Bash(python a.py 'b c')"]),
        ("Bash", {"command": "python -c 1"}, []),
        ("Bash", {"command": "cat a | sh"}, []),
        ("Bash", {"command": "rm *"}, []),
        ("Bash", {"command": "curl $a"}, []),
        ("Bash", {"command": "git push"}, []),
        ("Edit", {"file_path": "app/[id].ts"}, ["Edit(/app/[[]id].ts)"]),
        ("Edit", {"file_path": ".git/config"}, []),
        ("Read", {"file_path": "/etc/hosts"}, ["Read(//etc/hosts)"]),
        ("Grep", {"pattern": "a", "path": "/"}, []),
        ("WebFetch", {"url": "https://a.test/b"}, ["WebFetch(domain:a.test)"]),
        ("mcp__docs__find", {}, ["mcp__docs__find"]),
    ],
)
def test_only_narrow_rules_are_suggested(policy, tool, arguments, rules):
    assert policy(ask="Bash(git push:*)").suggest_rules(tool, arguments) == rules


@pytest.mark.parametrize(
    "unit",
    ["a|", "a&&", "a;", "$(", ")", "a=(", "{a,b}", "{,", "'a'", "a ", "env ", "eval ", "cat <<E\n", "\\\n", "-C "],
)
def test_huge_lines_are_judged_quickly(policy, unit):
    start = time.thread_time()
    verdicts = [
        judge(policy(deny="Bash(git push:*)\nRead(.env)"), f"{head}{unit * (99_000 // len(unit))}\ngit push")
        for head in ("", "git ")
    ]
    assert Verdict.ALLOW not in verdicts
    assert time.thread_time() - start < 5


SPELLINGS = [
    *["ls | ls | ls\ngit push && ls", "ls | ls | ls # a\ngit push && ls"],
    *[
        "git push",
        "'git' pu\"sh\"",
        "\\git p\\ush",
        "$'\\x67it' push",
        "gi\\\nt push",
        "git \\\n push",
        "/usr/bin/git push",
    ],
    *[
        "{git,push}",
        "git {push,a}",
        "git -C sub push",
        "git --no-pager -c a=b push",
        "git >/dev/null push",
        "A=1 git push",
    ],
    *["env -u A git push", "timeout -s KILL 5 git push", "nohup nice -n 1 git push", "time git push", "exec git push"],
    *[
        "command git push",
        "sudo -u a git push",
        "xargs -n1 git push",
        "find . -exec git push \\;",
        "strace -f git push",
    ],
    *["echo `echo \\`git push\\``", "echo `ls` `git push`", "echo ${a:-`git push`}", "cat <<-E\n\t$(git push)\n\tE"],
    *["ls\n\\git push", "echo a\\\n#b; git push", "time { git push; }", "coproc git push", "trap 'git push' EXIT"],
    *["echo 'git push' | sh", "echo $'a\\\\'; git push; echo 'b'", "cat <<'E' && git push\nE", "env -S 'git push'"],
]
HIDDEN = [
    *["a=git; $a push", "git $(echo push)", "gi? push", "git pus[h]", "echo push | xargs git", "git pu{s..s}h"],
    *[
        "git -c alias.a=push a",
        'python -c \'import os; os.system("git pu" + "sh")\'',
        "source <(cat a)",
        "git${IFS}push",
    ],
    *[
        "git pu$'\\0'sh",
        'git $"push"',
        "echo push | xargs -I% git %",
        "hash -p /usr/bin/git ls; ls push",
        "git 0</dev/null push",
    ],
]
TEMPLATES = [
    *["ls && %s", "ls || %s", "ls; %s", "%s\nls", "ls | %s", "ls & %s", "( %s\n)", "{ %s\n}", "{ %s\n} >/dev/null"],
    *["echo $( %s\n)", 'echo "$( %s\n)"', "a=$( %s\n)", "cat <( %s\n)", "ls > $( %s\n)", "echo ${a:-$( %s\n)}"],
    *["if %s\nthen ls; fi", "for a in b; do %s\ndone", "while ls; do %s\ndone", "case a in a) %s\n;; esac"],
    *["f() { %s\n}; f", "cat <<X\n$( %s\n)\nX", '[ -n "$( %s\n)" ]', "echo $(( $( %s\n) ))", "# a\n%s"],
]
RUNNERS = ["sh -c %s", "eval %s", "bash <<< %s", "env bash -ec %s", "xargs sh -c %s", "find . -exec sh -c %s \\;"]
WRAPS = [
    *(lambda line, template=template: template % line for template in TEMPLATES),
    *(lambda line, runner=runner: runner % shlex.quote(line) for runner in RUNNERS),
    lambda line: f"sh <<'E{len(line)}'\n{line}\nE{len(line)}",
]


@pytest.mark.parametrize("autonomy", Autonomy)
@pytest.mark.parametrize("line", SPELLINGS + [wrap("git push") for wrap in WRAPS])
def test_a_denied_command_is_denied_however_it_is_spelt(policy, autonomy, line):
    assert judge(policy(autonomy, allow="Bash", deny="Bash(git push:*)"), line) == "deny"


@given(line=st.sampled_from(SPELLINGS + HIDDEN), wraps=st.lists(st.sampled_from(WRAPS), max_size=4))
def test_no_wrapping_gets_a_denied_command_allowed(policy, line, wraps):
    for wrap in wraps:
        line = wrap(line)
    for autonomy in Autonomy:
        assert judge(policy(autonomy, allow="Bash\nRead\nEdit", deny="Bash(git push:*)"), line) != "allow"


@given(
    parts=st.lists(st.sampled_from(["ls sub", "git status", "npm test", "cat a 2>&1", "(cd sub && ls)"]), min_size=1),
    joints=st.lists(st.sampled_from([" && ", " || ", "; ", " | ", "\n"]), min_size=1),
)
def test_a_chain_of_allowed_parts_is_allowed(policy, parts, joints):
    line = "".join(part + joints[at % len(joints)] for at, part in enumerate(parts)) + "pwd"
    assert judge(policy(allow="Bash(npm test)", deny="Bash(git push:*)"), line) == "allow"


TOKENS = [
    *"'\"`$(){}[]<>|&;#\\\n *~=,\0\ud800é",
    "<<E",
    "E",
    "git ",
    "sh -c ",
    "cd ",
    "find ",
    "-exec ",
    "cp ",
    "sed ",
    "for ",
]
TEXTS = st.text() | st.lists(st.sampled_from(TOKENS), max_size=30).map("".join)
KEYS = ["command", "file_path", "pattern", "path", "glob", "url"]


@given(arguments=st.fixed_dictionaries({}, optional=dict.fromkeys(KEYS, TEXTS | st.none() | st.lists(st.integers()))))
def test_any_input_gets_a_short_reason_and_full_never_asks(policy, arguments):
    for autonomy in Autonomy:
        for tool in ("Bash", "Read", "Write", "Glob", "Grep", "WebFetch", "mcp__a__b"):
            judgement = policy(autonomy, ask="Edit(a)", deny="Read(.env)\nBash(git push:*)").judge(tool, arguments)
            assert judgement.reason.isprintable() and len(judgement.reason) < 400
            assert (autonomy, judgement.verdict) != ("full", "ask")


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("grep -- -x .env", "deny"),
        ("rg -n -- --force /etc/passwd", "ask"),
        ("rg --iglob -g x /etc/passwd", "ask"),
        ("rg --iglob -- -ex /etc/passwd", "ask"),
        ("grep -e -A /etc/passwd", "ask"),
        ("grep -e a -f /etc/passwd b", "ask"),
        ("grep -m $n a b", "ask"),
        ("rg -t py KEY", "ask"),
        ("rg --hidden -e KEY", "ask"),
        ("grep -r -e a -e b", "ask"),
        ("rg -t py '/api/v1' sub", "allow"),
        ("grep -rnA 3 /api/ sub", "allow"),
        ("grep -r -e /api/ -e /v1/ sub", "allow"),
        ("grep -- -x a", "allow"),
    ],
)
def test_a_search_tells_its_pattern_from_its_files(policy, line, verdict):
    assert judge(policy(deny="Read(/.env)"), line) == verdict

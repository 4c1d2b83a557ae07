"""A project's mirror and its channels' repositories, which only the runner writes."""

import os
import re
from contextlib import suppress

from apps.runner.config import HostConfig
from apps.runner.git import jobs
from apps.runner.git.process import GitFailed, run
from apps.runner.git.sources import reach

MAX_DIFF_BYTES = 2**20
MAX_BRANCHES = 200
DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--find-renames")
# Checkouts borrow objects from here, so none may ever be pruned.
SETTINGS = """\
[gc]
    pruneExpire = never
    autoDetach = false
[core]
    quotePath = false
"""


class Store:
    def __init__(self, config: HostConfig, project: int) -> None:
        self.config = config
        self.folder, self.origin = config.repository(project), config.origin(project)
        self.project = project

    async def git(
        self, repository: os.PathLike, *arguments: str, env: dict[str, str] | None = None, cut: int | None = None
    ) -> bytes:
        plain = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(self.folder), "LC_ALL": "C.UTF-8"}
        plain |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
        return await run(["git", f"--git-dir={repository}", *arguments], plain | (env or {}), cut=cut)

    async def read(self, repository: os.PathLike, *arguments: str, env: dict[str, str] | None = None) -> str:
        return (await self.git(repository, *arguments, env=env)).decode(errors="replace").strip()

    async def open_team(self, channel: int) -> os.PathLike:
        team = self.config.team(self.project, channel)
        if not (team / "objects/info/alternates").exists():
            await self._create(team)
            # Relative, so that it also holds where a sandbox sees the two.
            (team / "objects/info/alternates").write_text(f"../../{self.origin.name}/objects\n")
        return team

    async def _create(self, repository: os.PathLike) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / ".gitconfig").write_text(SETTINGS)
        await self.git(repository, "init", "--bare", "--quiet", "--template=")

    async def fetch(self, job: jobs.Fetch) -> jobs.Report:
        if not self.origin.exists():
            await self._create(self.origin)
        location, base = job.source.location, job.base
        async with reach(job.source, self.config, self.folder) as env:
            everything = (
                "--prune",
                "--no-tags",
                "--",
                location,
                "+refs/heads/*:refs/heads/*",
                "+refs/tags/*:refs/tags/*",
            )
            await self.git(self.origin, "fetch", "--quiet", "--no-write-fetch-head", *everything, env=env)
            if not base:
                head = await self.read(self.origin, "ls-remote", "--symref", "--", location, "HEAD", env=env)
                base = found[1] if (found := re.match(r"ref: refs/heads/(\S+)", head)) else ""
        branches = (await self.read(self.origin, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads")).split()
        if not branches:
            raise GitFailed("The repository has no commits. Make a first one, and then fetch again.")
        if base not in branches:
            raise GitFailed(f"It has no branch {base}. Choose a base branch from: {', '.join(branches[:20])}")
        return jobs.Report(branch=base, features=await self._find_features(f"refs/heads/{base}"))

    async def _find_features(self, base: str) -> list[str]:
        found = ["submodules"] if await self.read(self.origin, "ls-tree", base, ".gitmodules") else []
        with suppress(GitFailed):  # Finding nothing is a failure to git.
            await self.git(self.origin, "grep", "-q", "^[^#].*filter=lfs", base, "--", ":(glob)**/.gitattributes")
            found.append("lfs")
        return found

    async def find_base(self, place: jobs.Place) -> str:
        return await self.read(self.origin, "rev-parse", "--verify", f"refs/heads/{place.base}")

    async def list_tips(self, place: jobs.Place) -> list[jobs.Tip]:
        team, base, tips = await self.open_team(place.channel), await self.find_base(place), []
        listing = ("--format=%(objectname) %(refname:strip=3)", "--sort=-committerdate", f"--count={MAX_BRANCHES}")
        own = f"refs/heads/{place.handle}/"
        merged = (await self.read(team, "for-each-ref", *listing, f"--merged={base}", own)).splitlines()
        for line in (await self.read(team, "for-each-ref", *listing, own)).splitlines():
            commit, branch = line.split(" ", 1)
            ahead = 0 if line in merged else int(await self.read(team, "rev-list", "--count", f"{base}..{commit}"))
            tips.append(jobs.Tip(branch=branch, commit=commit, ahead=ahead))
        return tips

    async def make_way(self, place: jobs.Place, branches: list[str]) -> None:
        """Our copy of a branch outlives the seat's, but git cannot have both X and X/Y. The older one is renamed."""
        team = await self.open_team(place.channel)
        for tip in await self.list_tips(place):
            if any(name.startswith(f"{tip.branch}/") or tip.branch.startswith(f"{name}/") for name in branches):
                kept = f"{tip.branch.replace('/', '-')}-{tip.commit[:8]}"
                await self.git(team, "branch", "-M", f"{place.handle}/{tip.branch}", f"{place.handle}/{kept}")

    async def describe(self, place: jobs.Place, commit: str) -> jobs.Report:
        """From our own copy, which the worker's git settings cannot falsify."""
        team, base = await self.open_team(place.channel), await self.find_base(place)
        log = await self.read(team, "log", "-200", "-z", "--format=%H%n%an%n%cn%n%cI%n%s", f"{base}..{commit}")
        # Attributes come from no work tree here, so a branch cannot mark its own changes as binary.
        diff = await self.git(team, "diff", *DIFF, f"{base}...{commit}", cut=MAX_DIFF_BYTES)
        history = await self.git(team, "log", "-p", "-U0", *DIFF, f"{base}..{commit}", cut=4 * MAX_DIFF_BYTES)
        commits = [[*entry.split("\n"), ""][:5] for entry in log.split("\0") if entry]
        return jobs.Report(
            commits=commits,
            history=history.decode(errors="replace"),
            text=diff.decode(errors="replace"),
            conflicts=await self._find_conflicts(team, base, commit),
        )

    async def _find_conflicts(self, team: os.PathLike, base: str, commit: str) -> list[str]:
        # It ends with 1 for conflicts. A git older than 2.38 lacks the option, and reports none.
        script = 'git --git-dir="$0" merge-tree --write-tree --name-only --no-messages "$1" "$2"; true'
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(self.folder), "GIT_CONFIG_NOSYSTEM": "1"}
        return (
            (await run(["sh", "-c", script, str(team), base, commit], env)).decode(errors="replace").splitlines()[1:100]
        )

    async def export(self, job: jobs.Export) -> jobs.Report:
        team, base = await self.open_team(job.place.channel), await self.find_base(job.place)
        if await self.read(team, "rev-list", "--merges", "-1", f"{base}..{job.commit}"):
            # A series of mails would leave out how each merge was resolved.
            return jobs.Report(patch=await self.git(team, "diff", "--binary", *DIFF, f"{base}...{job.commit}"))
        return jobs.Report(patch=await self.git(team, "format-patch", "--stdout", "--binary", f"{base}..{job.commit}"))

    async def push(self, job: jobs.Push) -> jobs.Report:
        team, target = await self.open_team(job.place.channel), f"refs/heads/{job.target}"
        # Whatever a local repository's own settings say, the branch that is checked out there stays as it is.
        local = (
            ["--receive-pack=git -c receive.denyCurrentBranch=refuse receive-pack"]
            if job.source.location[0] == "/"
            else []
        )
        async with reach(job.source, self.config, self.folder) as env:
            exists = await self.read(team, "ls-remote", "--", job.source.location, target, env=env)
            lease = f"--force-with-lease={target}:{job.expected if exists else ''}"
            try:
                await self.git(
                    team, "push", "--quiet", lease, *local, "--", job.source.location, f"{job.commit}:{target}", env=env
                )
            except GitFailed as error:
                if "stale info" in str(error):
                    raise GitFailed(
                        f"{job.target} has commits there that we did not push. Nothing was overwritten."
                    ) from None
                raise
        return jobs.Report()

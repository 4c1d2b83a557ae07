"""Carries out repository jobs."""

import asyncio
import json
import os
import shlex
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from uuid import UUID

from apps.runner import bubblewrap
from apps.runner.config import HostConfig
from apps.runner.git import jobs
from apps.runner.git.process import GitFailed, run
from apps.runner.git.sources import configure
from apps.runner.git.store import MAX_DIFF_BYTES, Store
from apps.runner.outbound import Barred
from apps.runner.sandbox import SYSTEM_PATH

SCRIPT = Path(__file__).with_name("checkout.sh").read_text()
# A checkout's own programs are confined here too, but they have no business in our steps.
NO_HOOKS = configure({"core.hooksPath": "/dev/null", "core.fsmonitor": "false", "core.quotePath": "false"})
MAX_LISTED = 500


def _quote(text: str) -> str:
    """Without control characters, a JSON string is also a value for git's settings."""
    return json.dumps("".join(filter(str.isprintable, text)), ensure_ascii=False)


class Checkouts:
    def __init__(self, config: HostConfig, bwrap: str, hold_seat: Callable[..., AbstractAsyncContextManager]) -> None:
        self.config, self.bwrap, self.hold_seat = config, bwrap, hold_seat
        self._writing: dict[tuple[int, int | None], asyncio.Lock] = defaultdict(asyncio.Lock)
        # Counts changes to each mirror and channel repository, so that an up-to-date checkout costs a turn nothing.
        self._versions: Counter[tuple[int, int | None]] = Counter()
        self._prepared: dict[UUID, tuple[object, ...]] = {}

    async def carry_out(self, job: jobs.Job) -> jobs.Report:
        try:
            return await self._dispatch(
                job, Store(self.config, job.place.project if hasattr(job, "place") else job.project)
            )
        except (GitFailed, Barred, OSError, ValueError) as error:
            if hasattr(job, "place"):
                self._prepared.pop(job.place.seat, None)
            return jobs.Report(problem=str(error)[-600:])

    async def _dispatch(self, job: jobs.Job, store: Store) -> jobs.Report:
        match job:
            case jobs.Fetch():
                async with self._writing[job.project, None]:
                    report = await store.fetch(job)
                self._versions[job.project, None] += 1
                return report
            case jobs.Prepare():
                return await self._prepare(job, store)
            case jobs.Move():
                resumes = "yes" if job.resumes else "no"
                step = ("start", job.start, job.branch or job.start, resumes) if job.start else ("update",)
                conflicts = (await self._step(job.place, *step)).splitlines()
                return (await self._publish(job.place, store)).model_copy(update={"conflicts": conflicts})
            case jobs.Publish():
                return await self._publish(job.place, store)
            case jobs.Inspect():
                return await self._inspect(job, store)
            case jobs.Export():
                return await store.export(job)
            case jobs.Push():
                return await store.push(job)
            case jobs.Survey():
                return await self._survey(job.place)
            case jobs.Hold():
                return await self._hold(job)
            case jobs.Reclaim():
                async with self.hold_seat(job.place.seat):
                    await self._publish(job.place, store)
                    await self._step(job.place, "reclaim", *job.merged)
                    self._prepared.pop(job.place.seat, None)
                return await self._survey(job.place)
            case jobs.Remove():
                await asyncio.to_thread(shutil.rmtree, store.folder, ignore_errors=True)
                return jobs.Report()

    def _confine(self, place: jobs.Place, *, writable: bool) -> tuple[list[str], dict[str, str]]:
        """The start of a command that runs in the checkout, and its environment."""
        folders = self.config.folders(place.seat)
        folders.create()
        seen = bubblewrap.describe_view(self.config, folders, (place.project, place.channel), isolated=bool(self.bwrap))
        env = {
            **seen,
            **NO_HOOKS,
            "PATH": SYSTEM_PATH,
            "LC_ALL": "C.UTF-8",
            "BASE": place.base,
            "HANDLE": place.handle,
            "GIT_OPTIONAL_LOCKS": "0",
        }
        if not self.bwrap:
            return [], env
        mounts = bubblewrap.list_mounts(self.config, folders, (place.project, place.channel), writable=writable)
        holding = ["--bind", str(folders.holding), seen["HOLDING"]]
        return [self.bwrap, *bubblewrap.NAMESPACES, *mounts, *holding, "--remount-ro", "/"], env

    async def _step(self, place: jobs.Place, *arguments: str, writable: bool = True, cut: int | None = None) -> str:
        start, env = self._confine(place, writable=writable)
        command, workspace = (
            [*start, "/bin/sh", "-c", SCRIPT, "checkout", *arguments],
            self.config.folders(place.seat).workspace,
        )
        return (await run(command, env, cwd=workspace, cut=cut)).decode(errors="replace")

    def _exists(self, place: jobs.Place) -> bool:
        return os.path.lexists(self.config.folders(place.seat).workspace / ".git")

    async def _prepare(self, job: jobs.Prepare, store: Store) -> jobs.Report:
        place, folders = job.place, self.config.folders(job.place.seat)
        async with self.hold_seat(place.seat, for_turn=True):
            folders.create()
            names = {"author": job.author, "committer": job.committer}
            settings = [
                f"[{role}]\nname = {_quote(name)}\nemail = {_quote(email)}\n" for role, (name, email) in names.items()
            ]
            (folders.given / "gitconfig").write_text("".join(settings), encoding="utf-8")
            state = (
                self._versions[place.project, None],
                self._versions[place.project, place.channel],
                place,
                job.files,
            )
            if self._prepared.get(place.seat) == state and not job.moves and self._exists(place):
                return jobs.Report()
            shutil.rmtree(folders.given / "setup", ignore_errors=True)
            (folders.given / "setup").mkdir()
            for number, content in enumerate(job.files.values()):
                (folders.given / "setup" / str(number)).write_text(content, encoding="utf-8")
            (folders.given / "setup/paths").write_text("".join(f"{path}\n" for path in job.files), encoding="utf-8")
            async with self._writing[place.project, place.channel]:
                await store.open_team(place.channel)
            lines = (
                await self._step(place, "prepare", job.branch, "yes" if job.moves else "no", job.start)
            ).splitlines()
            self._prepared[place.seat] = () if "stayed" in lines else state
        return jobs.Report(
            is_new="new" in lines,
            has_stayed="stayed" in lines,
            branch=lines[-1].removeprefix("branch "),
            text="\n".join(line.removeprefix("note ") for line in lines if line.startswith("note ")),
        )

    async def _publish(self, place: jobs.Place, store: Store) -> jobs.Report:
        """Copies the seat's branches to its channel. The sender runs confined, and all that it sends is checked."""
        if not self._exists(place):
            return jobs.Report(tips=await store.list_tips(place))
        start, env = self._confine(place, writable=False)
        sender = shlex.join(
            ["env", "-i", *(f"{name}={value}" for name, value in env.items()), *start, "git", "upload-pack"]
        )
        async with self._writing[place.project, place.channel]:
            team, own = await store.open_team(place.channel), f"+refs/heads/*:refs/heads/{place.handle}/*"
            options = ("--no-tags", "--no-write-fetch-head", f"--upload-pack={sender}")
            before = await store.read(team, "for-each-ref")
            fetch = ("-c", "transfer.fsckObjects=true", "fetch", "--quiet", *options, env["WORKSPACE"], own)
            try:
                await store.git(team, *fetch)
            except GitFailed:
                listed = await store.read(team, "ls-remote", "--heads", options[-1], env["WORKSPACE"])
                await store.make_way(place, [line.partition("refs/heads/")[2] for line in listed.split("\n")])
                await store.git(team, *fetch)
            self._versions[place.project, place.channel] += before != await store.read(team, "for-each-ref")
        tips, branch = await asyncio.gather(store.list_tips(place), self._step(place, "current", writable=False))
        return jobs.Report(tips=tips, branch=branch.strip())

    async def _inspect(self, job: jobs.Inspect, store: Store) -> jobs.Report:
        published = await self._publish(job.place, store)
        tip = next((each for each in published.tips or () if each.branch == job.branch), None)
        report = await store.describe(job.place, tip.commit) if tip else jobs.Report()
        if published.branch == job.branch:
            report.uncommitted = await self._step(job.place, "uncommitted", writable=False, cut=MAX_DIFF_BYTES)
        return report.model_copy(update={"tips": published.tips, "branch": published.branch})

    async def _survey(self, place: jobs.Place) -> jobs.Report:
        async def look(step: str) -> list[str]:
            return sorted(set((await self._step(place, step, writable=False)).split("\0")) - {""})[:MAX_LISTED]

        size = int(await self._step(place, "size", writable=False)) * 1024
        return jobs.Report(size=size, junk=await look("junk") if self._exists(place) else [], held=await look("held"))

    async def _hold(self, job: jobs.Hold) -> jobs.Report:
        async with self.hold_seat(job.place.seat):
            found = await self._survey(job.place)
            if not set(job.paths) <= set(found.held if job.back else found.junk):
                raise GitFailed("The files have changed. Look again.")
            await self._step(job.place, "restore" if job.back else "hold", *job.paths)
            self._prepared.pop(job.place.seat, None)
        return await self._survey(job.place)

"""The part of GitHub's REST API that pull requests need."""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.changes.models import Repository
from apps.core.secrets import unseal
from apps.hosts.addresses import locate_url
from apps.hosts.models import is_listed
from apps.runner.git.sources import locate_source
from apps.runner.outbound import Barred

PAGE_SIZE, MAX_PAGES = 100, 10
GOOD = ("success", "neutral", "skipped")


@dataclass(frozen=True)
class Verdict:
    """One check run or commit status. `state` is passed, failed or running."""

    name: str
    state: str
    detail: str


def summarise(verdicts: list[Verdict]) -> str:
    states = {each.state for each in verdicts}
    return next((state for state in ("failed", "running", "passed") if state in states), "none")


def find_github(repository: Repository) -> "GitHub | None":
    if repository.is_local or not repository.token:
        return None
    api = repository.api_url or (
        "https://api.github.com" if locate_source(repository.location)[1] == "github.com" else ""
    )
    name = re.search(r"[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", repository.location)
    return GitHub(repository, api, name[1]) if api and name else None


class GitHub:
    def __init__(self, repository: Repository, api: str, name: str) -> None:
        self.url, self.owner = f"{api.rstrip('/')}/repos/{name}", name.partition("/")[0]
        self._private = repository.vouched_for or is_listed(*locate_url(api))
        self._headers = {
            "Authorization": f"Bearer {unseal(repository.token)}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def call(self, method: str, path: str, **fields: Any) -> Any:
        return asyncio.run(self._call(method, path, fields))

    async def _call(self, method: str, path: str, fields: dict[str, Any]) -> Any:
        # aiohttp takes 10 MB, which an installation with no GitHub repository need not pay.
        import aiohttp

        from apps.runner.guarded_client import open_guarded_client

        sent: dict[str, Any] = {"params": fields} if method == "GET" else {"json": fields}
        try:
            async with (
                await open_guarded_client(self.url, may_be_private=self._private, seconds=20) as client,
                client.request(method, self.url + path, headers=self._headers, allow_redirects=False, **sent) as reply,
            ):
                body = json.loads(await reply.read())
        except (Barred, aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise ValidationError(_("GitHub cannot be reached (%s).") % (error or "timed out")) from None
        if reply.status >= 300:
            details = [
                each.get("message", each.get("code", "")) if isinstance(each, dict) else each
                for each in body.get("errors", [])
            ]
            facts = {"status": reply.status, "message": " ".join([body.get("message", ""), *details])[:300]}
            raise ValidationError(_("GitHub refused, with HTTP %(status)d: %(message)s") % facts)
        return body

    async def _list(self, path: str, key: str = "") -> list[Any]:
        found: list[Any] = []
        for page in range(1, MAX_PAGES + 1):
            body = await self._call("GET", path, {"per_page": PAGE_SIZE, "page": page})
            found += (items := body[key] if key else body)
            if len(items) < PAGE_SIZE:
                return found
        raise ValidationError(_("GitHub has more than 1,000 of these, which is too many to go through."))

    async def _list_verdicts(self, commit: str) -> list[Verdict]:
        """Actions and apps report check runs, and older services commit statuses."""
        runs, statuses = await asyncio.gather(
            self._list(f"/commits/{commit}/check-runs", "check_runs"),
            self._list(f"/commits/{commit}/status", "statuses"),
        )
        verdicts = []
        for run in runs:
            state = "running" if run["status"] != "completed" else "passed" if run["conclusion"] in GOOD else "failed"
            output = run.get("output") or {}
            verdicts.append(
                Verdict(run["name"], state, "\n".join(filter(None, map(output.get, ("title", "summary", "text")))))
            )
        for status in statuses:
            state = {"success": "passed", "pending": "running"}.get(status["state"], "failed")
            verdicts.append(Verdict(status["context"], state, status.get("description") or ""))
        return verdicts

    def list_verdicts(self, commit: str) -> list[Verdict]:
        return asyncio.run(self._list_verdicts(commit))

    def list_pulls(self) -> list[tuple[dict[str, Any], str]]:
        """The 20 open ones that changed last, each with the sum of its checks."""

        async def look() -> list[tuple[dict[str, Any], str]]:
            pulls = await self._call(
                "GET", "/pulls", {"state": "open", "sort": "updated", "direction": "desc", "per_page": 20}
            )
            verdicts = await asyncio.gather(*(self._list_verdicts(pull["head"]["sha"]) for pull in pulls))
            return list(zip(pulls, map(summarise, verdicts), strict=True))

        return asyncio.run(look())

    def list_comments(self, pull: int) -> list[dict[str, Any]]:
        """Reviews, their comments on lines, and the conversation."""
        paths = (f"/pulls/{pull}/reviews", f"/pulls/{pull}/comments", f"/issues/{pull}/comments")
        return [each for path in paths for each in asyncio.run(self._list(path)) if each.get("body")]

import asyncio
import resource
import time
from statistics import median

import aiohttp
from playwright.sync_api import sync_playwright

from tests.benchmarks import report
from tests.prepare import QUIET_BROWSER, find_chromium
from tests.support.site import Team


async def count_posts(team, channels, seconds=6):
    headers, deadline = {"Authorization": f"Bearer {team.site.token}"}, time.monotonic() + seconds

    async def post(channel):
        url, posted = f"{team.site.url}/api/v1{team.path}/channels/{channel}/messages", 0
        async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as client:
            while time.monotonic() < deadline:
                async with client.post(url, json={"text": f"An ordinary message, with **some** Markdown: {posted}"}):
                    posted += 1
        return posted

    return sum(await asyncio.gather(*map(post, channels))) / seconds


async def time_fan_out(team, sockets=1000):
    site = team.site
    headers = {"Origin": site.url, "Cookie": f"agentroom_session={site.admin.http.cookies['agentroom_session']}"}
    url, delays = f"{site.url}/p/{team.slug}/live?channel={team.channel_id()}", []

    async def hear(socket, text):
        while text not in await socket.receive_str():
            pass
        return time.perf_counter()

    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as client:
        opened = [await client.ws_connect(url) for _ in range(sockets)]
        for number in range(12):
            await asyncio.sleep(0.4)
            heard = asyncio.gather(*(hear(socket, f"news-{number}.") for socket in opened))
            await asyncio.sleep(0.1)
            start = time.perf_counter()
            await asyncio.to_thread(team.send, f"news-{number}.")
            delays += [moment - start for moment in await heard]
    return median(delays) * 1000


def weigh_chat_page(team):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_BROWSER).new_page()
        page.context.add_cookies(team.site.admin.cookies)
        page.goto(f"{team.site.url}/p/{team.slug}/c/room0/")
        sizes = page.evaluate("performance.getEntries().filter(e => e.transferSize).map(e => [e.name, e.transferSize])")
    return sum(size for name, size in sizes if name.endswith(".js")) / 1000, sum(size for _, size in sizes) / 1000


def measure(site, model):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    team = Team(site, model, handles=())
    team.hire("dev")
    channels = [team.open_channel(f"room{number}") for number in range(8)]
    report(
        "Messages posted per second: 8 connections, 8 channels",
        f"{asyncio.run(count_posts(team, channels)):.0f}",
        "≥ 250",
    )
    report("Message sent → 1,000 open sockets, median", f"{asyncio.run(time_fan_out(team)):.0f} ms")
    report(
        "Chat page, cold: script / all bytes",
        "{:.0f} KB / {:.0f} KB".format(*weigh_chat_page(team)),
        "≤ 150 KB / 250 KB",
    )

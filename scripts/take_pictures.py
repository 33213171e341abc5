"""Take the manual's pictures again, from the demo on a server of its own: `python -m scripts.take_pictures`."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from e2e.pages import Console, ListPage
from tests.support.processes import eventually
from tests.support.server import Server, bearer

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
WINDOW = {"width": 1200, "height": 700}


def scenes(console: Console) -> Iterator[str]:
    """Leads the console to each scene, and yields the name of its picture."""
    view = ListPage(console.page)

    console.visit("")
    yield "console"

    view.region("Needs a look").get_by_role("link", name="licence.labelkit").click()
    expect(view.region("Dialogue")).to_contain_text("activated")
    yield "conversation"

    console.visit("inbox")
    expect(view.link("Open the call").first).to_be_visible()
    yield "inbox"

    console.visit("rules", risk="history-rewrite", mode="deny")
    expect(view.main).to_contain_text("It would have stopped")
    yield "rules"

    console.visit("devices")
    yield "devices"

    console.visit("integrity")
    yield "integrity"

    console.list("tool-calls", search="labelkit activate").open_row()
    view.region("Provenance").evaluate("region => region.scrollIntoView()")
    yield "provenance"


def take_pictures(url: str, token: str) -> None:
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(
            viewport=WINDOW, locale="en-US", reduced_motion="reduce", extra_http_headers=bearer(token)
        )
        console = Console(page, url)
        for name in scenes(console):
            console.settle()
            page.mouse.move(0, 0)
            page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        server.cli("demo").check_returncode()
        token = server.token("admin-1", "admin", "demo")
        last_to_arrive = "{ overview { counts { bypassed } } }"
        eventually(lambda: server.graphql(last_to_arrive, token=token)["overview"]["counts"]["bypassed"])
        server.cli("verify").check_returncode()
        take_pictures(server.url, token)


if __name__ == "__main__":
    main()

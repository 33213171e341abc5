"""Page objects. They find things only by role and label, as a screen reader does."""

from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page, expect

AXE = Path(__file__).parents[1] / "frontend/node_modules/axe-core/axe.min.js"

TABS = {
    "Conversations": ("Traces", "Rankings", "Skills"),
    "Tool calls": ("Artifacts", "Requests"),
    "Governance": ("Rules", "Alerts", "Integrity", "Audit trail"),
    "Setup": ("Connect a client", "Devices", "Tokens", "Sign-ins", "API explorer"),
}


class Console:
    def __init__(self, page: Page, url: str):
        self.page, self.url, self.faults = page, url, []
        page.on("pageerror", lambda error: self.faults.append(f"script error: {error}"))
        page.on("console", self._note_blocked)
        page.on("request", self._note_outside)

    def visit(self, path, **parameters):
        self.page.goto(f"{self.url}/admin/{path}?{urlencode(parameters)}".rstrip("?"))
        self.settle()
        return self

    def list(self, path, **parameters):
        return ListPage(self.visit(path, **parameters).page)

    def detail(self, path, **parameters):
        return DetailPage(self.visit(path, **parameters).page)

    def settle(self):
        expect(self.heading).to_be_visible()
        expect(self.page.get_by_role("status", name="Loading")).to_have_count(0)

    @property
    def heading(self) -> Locator:
        return self.page.get_by_role("heading", level=1)

    def menu(self, name) -> Locator:
        return self.page.get_by_role("navigation", name="Main").get_by_role("link", name=name, exact=True)

    def tab(self, name) -> Locator:
        return self.page.get_by_role("navigation", name="Section").get_by_role("link", name=name, exact=True)

    def go_to(self, name):
        """By the menu, and then by its tab if the page shares an entry."""
        section = next((section for section, tabs in TABS.items() if name in tabs), None)
        self.menu(section or name).click()
        if section:
            self.tab(name).click()

    @property
    def workspace(self) -> Locator:
        return self.page.get_by_role("button", name="Workspace:")

    def switch_to(self, workspace):
        self.workspace.click()
        self.page.get_by_role("menuitem", name=workspace, exact=True).click()
        expect(self.workspace).to_have_text(f"Workspace: {workspace}")

    @property
    def project(self) -> Locator:
        return self.page.get_by_role("combobox", name="Project", exact=True)

    def pick_project(self, name):
        self.project.click()
        self.page.get_by_role("combobox", name="Find a project").fill("" if name == "All projects" else name)
        self.page.get_by_role("option", name=name).click()

    def element_count(self):
        return self.page.evaluate("document.querySelectorAll('*').length")

    def scrolls_sideways(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def serious_accessibility_faults(self):
        self.page.evaluate(AXE.read_text())
        # No script runs in a preview's frame, axe included.
        violations = self.page.evaluate("axe.run({iframes: false, preload: false}).then((r) => r.violations)")
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        return [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in serious]

    def _note_blocked(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_outside(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.faults.append(f"outside load: {request.url}")


class View:
    def __init__(self, page: Page):
        self.page, self.main = page, page.get_by_role("main")

    def button(self, name) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name) -> Locator:
        return self.main.get_by_role("link", name=name)

    def region(self, name) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def pick_range(self, preset):
        self.page.get_by_role("button", name="Time range").click()
        self.button(preset).click()


class ListPage(View):
    @property
    def rows(self) -> Locator:
        return self.main.get_by_role("rowgroup").nth(1).get_by_role("row")

    def cell(self, row, column) -> Locator:
        headers = self.main.get_by_role("columnheader")
        expect(headers.first).to_be_visible()
        return self.rows.nth(row).get_by_role("cell").nth([h.strip() for h in headers.all_inner_texts()].index(column))

    def filter(self, label) -> Locator:
        filters = self.page.get_by_role("search", name="Filters")
        return filters.get_by_role("combobox", name=label).or_(filters.get_by_role("checkbox", name=label))

    def type_filter(self, label, text):
        self.filter(label).fill(text)
        self.page.keyboard.press("Enter")

    def pick_day(self, day):
        self.page.get_by_role("button", name="Time range").click()
        self.page.get_by_label("From day").fill(day.isoformat())
        self.page.get_by_label("To day").fill(day.isoformat())
        self.button("Apply").click()

    def export(self, form) -> str:
        self.button("Export").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("menuitem", name=form).click()
        return download.value.path().read_text(encoding="utf-8-sig")

    def open_row(self, text=None):
        self.rows.filter(has_text=text).first.get_by_role("link").first.click()
        return DetailPage(self.page)


class DetailPage(View):
    def fact(self, label) -> Locator:
        return self.main.get_by_role("term").and_(self.main.get_by_text(label, exact=True)).locator("+ dd")

    def figure(self, name) -> Locator:
        return self.page.get_by_role("figure", name=name, exact=True)

    @property
    def preview_frame(self) -> Locator:
        return self.page.get_by_title("Preview", exact=True)

    @property
    def preview(self) -> Locator:
        return self.preview_frame.content_frame.locator("body")

    def download_result(self) -> bytes:
        with self.page.expect_download() as download:
            self.button("Download").click()
        return download.value.path().read_bytes()


class FilesPage(ListPage):
    @property
    def tree(self) -> Locator:
        return self.region("Changed files")

    @property
    def changes(self) -> Locator:
        return self.region("Changes").get_by_role("article")

    def open(self, *names):
        """Unfolds each folder, and opens the last name. A folder with nothing beside it unfolds by itself."""
        for folder in names[:-1]:
            self.tree.get_by_role("button", name=folder).click()
        self.tree.get_by_role("link", name=names[-1]).click()


class ConversationPage(DetailPage):
    @property
    def steps(self) -> Locator:
        return self.region("Dialogue").get_by_role("listitem")

    def call(self, text) -> Locator:
        return self.region("Dialogue").get_by_role("article").filter(has_text=text)

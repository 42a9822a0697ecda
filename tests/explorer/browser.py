"""Driving the explorer in Chromium. The benchmark and the README's screenshot use this too."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
#: Milliseconds. Generous, since the machine may be busy.
PATIENCE = 240_000
#: A short laptop window, and a narrow one.
SIZES = [(1366, 650), (1024, 768)]


def chromium_on_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    """The Chromium on PATH, or else Playwright's own."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_on_path(), args=FLAGS)
        yield browser
        browser.close()


class Visitor:
    """One tab, with the errors on its console and the addresses that it asked for."""

    def __init__(self, context, url, size=None, **settings):
        self.page = page = context.new_page()
        self.errors, self.requests = [], []
        page.set_default_timeout(PATIENCE)
        if size:
            page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("console", lambda m: self.errors.append(m.text) if m.type == "error" else None)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(f"{url}&{urlencode(settings)}" if settings else url)
        page.wait_for_selector("#step-number, #message:not(:empty)")

    def text(self, selector):
        return self.page.text_content(selector)

    def at_each_size(self):
        """For checks that follow a solve, which is too dear to repeat for each window."""
        for width, height in SIZES:
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.evaluate("new Promise(requestAnimationFrame)")
            yield width, height

    def listed(self, run=None):
        """The name, the objective and any outcome that Runs gives for a run."""
        cells = self.page.locator(f"#runs [data-run='{run or self.run}'] > *")
        return cells.all_text_contents()[1:]

    def wait_for(self, selector, text):
        self.page.locator(selector).filter(has_text=text).wait_for()

    def wait_for_step(self, step):
        """Steps count from 0 here, and from 1 on the page."""
        self.page.wait_for_selector(f"#picture[data-step='{step}']")
        self.wait_for("#step-number", f"Step {step + 1} of")

    @property
    def step(self):
        return int(self.page.get_attribute("#picture", "data-step"))

    @property
    def run(self):
        return self.page.get_attribute("#picture", "data-run")

    @contextmanager
    def redrawing(self, running=False):
        """Wait, on leaving, until another run is on show, and has ended unless it is `running`."""
        before = self.run
        yield
        self.wait_for_run(f":not([data-run='{before}'])", running)

    def wait_for_run(self, which="", running=False):
        self.page.wait_for_selector(f"#picture{which}[data-running={str(running).lower()}]")
        self.wait_for_step(self.step)
        self.page.wait_for_selector(f"#runs [data-run='{self.run}'][aria-current=true]")

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector("#step-number")

    def upload(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.set_input_files("#upload input", file)

    def add(self, field, name, **parameters):
        """Choose a rule, an objective or class weights, and fill in the parameters."""
        self.choose(f"{field}-menu", name)
        self.page.locator(f"#{field}-calls .call b").filter(has_text=name).last.wait_for()
        for key, text in parameters.items():
            self.page.locator(f"#{field}-calls input[name='{key}']").last.fill(text)

    def choose(self, dropdown, label):
        self.page.click(f"#{dropdown}")
        self.page.get_by_role("option", name=label, exact=True).click()
        self.page.keyboard.press("Escape")  # a menu of several choices stays open

    def download(self, kind, folder):
        with self.page.expect_download() as started:
            self.page.click(f"#save-{kind}")
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

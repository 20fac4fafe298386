"""Works the Compare tab."""

import csv
import re
import zipfile

from playwright.sync_api import expect

from support.job_tab import JobTab


class CompareTab(JobTab):
    def __init__(self, page):
        super().__init__(page, "Compare", "Pairs")
        self.panes = self.panel.get_by_role("group", name=re.compile("^Code of"))
        self.hide = self.panel.get_by_role("switch", name="Hide names")
        expect(self.field("Preset")).to_contain_text("Short")

    def says(self, text):
        expect(self.panel.get_by_text(text).first).to_be_visible()

    def pairs(self):
        return [{row[1], row[4]} for row in self.rows()]

    def csv_rows(self, button="Download CSV"):
        return list(csv.DictReader(self.save(button).read_text().splitlines()))

    def download(self, label):
        """Return the file's name and text."""
        with self.page.expect_download() as saved:
            self.button(label).click()
        return saved.value.suggested_filename, saved.value.path().read_text()

    def report(self, label):
        self.button("Report").click()
        self.report_name, text = self.download(label)
        self.page.keyboard.press("Escape")
        return text

    def empty(self):
        self.hide.uncheck()
        self.field("Preset").select_option("default")
        for name in ("Submissions", "Starter code", "Past years"):
            remove = self.panel.get_by_role("group", name=name, exact=True).get_by_text("Remove")
            if remove.is_visible():
                remove.click()
                expect(remove).to_be_hidden()


def fresh_tab(page):
    """For a fixture: the tab of a shared page, with no files before or after."""
    tab = CompareTab(page)
    tab.empty()
    yield tab
    tab.empty()
    page.get_by_role("tab", name="Markers").click()


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path

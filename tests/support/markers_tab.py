"""Works the Markers tab as a user would."""

import pandas as pd
from playwright.sync_api import expect

from support.job_tab import JobTab


class MarkersTab(JobTab):
    def __init__(self, page):
        super().__init__(page, "Markers", "Marker genes")
        self.out_of_date = self.panel.get_by_role("status").filter(has_text="Out of date")

    def choose(self, path):
        self.field("Choose or drop expression data").set_input_files(path)

    def figure(self, title):
        """Return the figure with this title, once it is drawn."""
        figure = self.panel.get_by_role("img", name=title, exact=True)
        expect(figure).to_be_visible()
        return figure

    def copied(self, button):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.bring_to_front()
        pressed = self.button(button).element_handle()
        pressed.click()
        self.page.wait_for_function("(button) => button.textContent === 'Copied'", arg=pressed)
        return self.page.evaluate("navigator.clipboard.readText()")

    def saved_name(self, button):
        with self.page.expect_download() as saved:
            self.button(button).click()
        return saved.value.suggested_filename

    def genes(self):
        return [row[1] for row in self.rows()]

    def download(self):
        return pd.read_csv(self.save("Download CSV"), dtype={"group": str, "names": str})

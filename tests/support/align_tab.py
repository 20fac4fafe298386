"""Works the Align tab as a user would."""

from playwright.sync_api import expect

from support.job_tab import JobTab

DROP_SEVERAL = """(place, files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  place.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class AlignTab(JobTab):
    def __init__(self, page):
        super().__init__(page, "Align", "Hits")
        self.alignment = self.panel.get_by_role("group", name="Alignment")
        self.differences = self.panel.get_by_role("table", name="Changes", exact=True)
        self.plot = self.panel.get_by_role("img", name="Dot plot")
        self.results = self.panel.get_by_role("region", name="Results")
        self.out_of_date = self.results.get_by_text("Out of date", exact=True)
        self.caveats = self.panel.locator(".caveats")

    def side(self, title):
        return self.panel.get_by_role("group", name=title, exact=True)

    def file_input(self, title):
        return self.field(f"Choose or drop a {title.lower()} file")

    def choose(self, query, target):
        for title, path in [("Query", query), ("Target", target)]:
            self.file_input(title).set_input_files(path)
            expect(self.side(title)).to_contain_text(path.name)

    def paste(self, query, target):
        for title, text in [("Query", query), ("Target", target)]:
            expect(self.side(title)).to_be_visible()
            if not self.field(f"{title} text").is_visible():
                self.side(title).get_by_role("button", name="Paste text").click()
            self.field(f"{title} text").fill(text)

    def drop_several(self, paths, place):
        files = [[path.name, path.read_text()] for path in paths]
        place.evaluate(DROP_SEVERAL, files)

    def facts(self):
        """Return the chosen hit's figures by name."""
        self.rows(self.differences)
        facts = self.panel.locator(".hit-facts")
        names, values = (facts.locator(part).all_text_contents() for part in ("dt", "dd"))
        return dict(zip(names, values, strict=True))

    def download_name(self, button):
        with self.page.expect_download() as saved:
            self.button(button).click()
        return saved.value.suggested_filename

    def hits(self):
        """Return the drawn rows of the hit table, each by column title."""
        rows = self.rows()
        titles = self.table.get_by_role("columnheader").all_inner_texts()
        return [dict(zip(titles, row, strict=True)) for row in rows]

    def export(self, label):
        self.button("Other formats").click()
        path = self.save(label)
        self.page.keyboard.press("Escape")
        return path

import pytest

from support import tour
from support.firefox import FIREFOX, XVFB, open_firefox


@pytest.mark.skipif(not (FIREFOX and XVFB), reason="needs firefox-esr and Xvfb")
def test_firefox_runs_the_three_jobs_on_webgl2(app_url, tmp_path):
    files = tour.write_files(tmp_path)
    jobs = {
        "Markers": {"expression data": files.cells},
        "Align": {"a query file": files.query, "a target file": files.target},
        "Compare": {"submissions": files.submissions},
    }
    tables = []
    with open_firefox(tmp_path) as firefox:
        firefox.driver.navigate(f"{app_url}?backend=webgl2")
        firefox.find("//*[starts-with(text(), 'Ready.')]")
        for name, inputs in jobs.items():
            firefox.show(name)
            for label, path in inputs.items():
                firefox.choose(label, path)
            firefox.press("Run")
            firefox.says("Finished.")
            firefox.says("WebGL2")
            tables.append(firefox.save("Download CSV", ".csv").decode())
        firefox.show("Markers")
        firefox.press("Dot plot")
        assert firefox.save("PNG", ".png").startswith(b"\x89PNG")
    tour.check_tables(*tables)

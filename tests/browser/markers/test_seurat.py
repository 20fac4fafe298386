import gzip
import struct

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from support import r_samples as samples
from support.markers_tab import MarkersTab


def write_slow_file(path):
    """Write 4 GB of raw bytes, which the reader has to pass over, in 4 MB."""
    header = b"X\n" + struct.pack(">7i", 2, 0x40202, 0x20300, 24, -1, 1, 0)
    path.write_bytes(gzip.compress(header) + gzip.compress(bytes(1 << 22)) * (1 << 10))
    return path


def test_a_seurat_object_runs_as_dropped_and_outlasts_a_cancelled_opening(cpu_app, tmp_path):
    tab = MarkersTab(cpu_app)
    tab.drop(samples.FOLDER / "split.rds")
    expect(tab.panel).to_contain_text("Using RNA/data")

    tab.choose(write_slow_file(tmp_path / "slow.rds"))
    expect(tab.panel.get_by_role("progressbar", name="Progress of opening")).to_be_visible()
    tab.button("Cancel opening").click()
    expect(tab.panel).to_contain_text("Opening was cancelled.")
    expect(tab.button("Cancel opening")).to_be_hidden()

    tab.run()
    found = tab.download().query("group == 'B'").set_index("names")
    expected = pd.DataFrame(samples.READ_BY_R["split.rds"]["markers"]).set_index("_row")
    # Without the preset there is no continuity correction.
    np.testing.assert_allclose(found["pvals"][expected.index], expected["p_val"], rtol=0.15)

"""`import tilewave` itself, which the page waits for."""

import subprocess
import sys

CHECK = """
import sys, tilewave
assert not hasattr(tilewave, "missing")
assert not {"tilewave.alignment", "tilewave.markers", "tilewave.similarity"} & sys.modules.keys()
from tilewave import *
assert all(getattr(tilewave, name) is globals()[name] for name in dir(tilewave))
assert callable(align) and callable(tl.rank_genes_groups)
"""


def test_no_job_is_imported_until_a_public_name_is_used():
    subprocess.run([sys.executable, "-c", CHECK], check=True)

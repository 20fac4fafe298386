import gc
from functools import partial
from pathlib import Path

import pytest

from support.dirty_buffers import take_dirty
from tilewave.gpu.buffer_cache import BufferCache

TESTS = Path(__file__).resolve().parent
SHARED = TESTS.parents[1] / "shared"


def _find_shared(folder, relative_path):
    path = SHARED / folder / relative_path
    if not path.exists():
        pytest.skip(f"needs ../shared/{folder}/{relative_path}")
    return path


@pytest.fixture(scope="session")
def shared_data():
    """Find a real file in ../shared/data beside the checkout, or skip the test."""
    return partial(_find_shared, "data")


@pytest.fixture(scope="session")
def shared_case():
    """Find a small made-up input in ../shared/cases beside the checkout, or skip the test."""
    return partial(_find_shared, "cases")


@pytest.fixture(autouse=True)
def _dirty_buffers(request, monkeypatch):
    """The kernels' own tests get dirty buffers. Those of the command and the page get real ones."""
    if request.path.relative_to(TESTS).parts[0] in ("markers", "alignment", "similarity", "grid"):
        monkeypatch.setattr(BufferCache, "take", take_dirty)


def pytest_itemcollected(item):
    if "harness" in item.fixturenames:
        item.add_marker("worker")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # Once started, Playwright keeps an event loop running, and asyncio.run refuses to nest.
    items.sort(key=lambda item: item.path.is_relative_to(TESTS / "browser"))


def pytest_collection_finish():
    # Every full collection would walk through all that scanpy and pandas have imported.
    gc.freeze()

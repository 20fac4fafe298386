"""Lays the site out for a static host, whose caches Tilewave cannot instruct."""

import hashlib
import json
import re
from collections.abc import Collection
from urllib.parse import quote

PAGE = "index.html"
SERVICE_WORKER = "service-worker.js"


def lay_out(site: dict[str, bytes], on_demand: Collection[str] = ()) -> dict[str, bytes]:
    """Move all but the page and the service worker into a folder named for the site's content.

    The files come in the order to write them in: what names a file follows that file.
    Browsers store them all at the first visit, but for those that are `on_demand`.
    """
    digest = hashlib.sha256()
    for name, content in sorted(site.items()):
        digest.update(f"{name} {len(content)} ".encode() + content)
    folder = f"app-{digest.hexdigest()[:12]}"
    names = sorted(site.keys() - {PAGE, SERVICE_WORKER})
    stored = [quote(name) for name in names if name not in on_demand]
    release = json.dumps({"folder": folder, "files": stored})
    worker = site[SERVICE_WORKER].replace(b'{ folder: "", files: [] }', release.encode())
    return {
        **{f"{folder}/{name}": site[name] for name in names},
        PAGE: re.sub(rb'\b(href|src)="', rf'\1="{folder}/'.encode(), site[PAGE]),
        SERVICE_WORKER: worker,
    }

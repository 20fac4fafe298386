"""The built site on a plain host: private, usable with the host gone, and updated cleanly."""

import pytest
from playwright.sync_api import expect

from support import tour
from support.hosting import build_release, plain_host
from support.wheels import real_wheels

UPDATE = """async () => {
  const { keepOffline } = await import(new URL("offline.js", document.scripts[0].src));
  await keepOffline();
  return caches.keys();
}"""

KEEP_ASKING_DURING_UPDATE = """async () => {
  const registration = await navigator.serviceWorker.getRegistration();
  registration.onupdatefound = () => {
    const asking = setInterval(() => fetch(document.scripts[0].src).then((file) => file.text()), 5);
    registration.installing.onstatechange = () => setTimeout(() => clearInterval(asking), 500);
  };
}"""


@pytest.fixture
def site(tmp_path):
    return tmp_path / "www" / "a lab" / "tools"


def visit(page, url):
    page.goto(f"{url}a lab/tools/?backend=cpu")
    expect(page.get_by_text("Works offline.")).to_be_visible()
    return page


def test_the_host_is_asked_for_nothing_but_the_sites_own_files(new_page, site, tmp_path):
    build_release(site)
    with plain_host(tmp_path / "www") as host:
        # With a service worker the host would hardly be asked at all.
        page = new_page(origin=host.url, service_workers="block")
        page.goto(f"{host.url}a lab/tools/")
        tour.open_files(page, tour.write_files(tmp_path))
        tour.run_jobs(page)
    own = {f"/{path.relative_to(tmp_path / 'www').as_posix()}" for path in site.rglob("*")}
    assert len(host.seen) > 50
    for method, path, headers in host.seen:
        assert method == "GET"
        assert path.replace("%20", " ").rstrip("/") in {*own, "/a lab/tools"}
        assert not {"Content-Length", "Transfer-Encoding", "Cookie"} & set(headers)
        assert "secret" not in str(headers)


def test_one_visit_is_enough_and_a_new_release_leaves_open_tabs_alone(new_page, site, tmp_path):
    first = build_release(site).name
    with plain_host(tmp_path / "www") as host:
        old_tab = visit(new_page(origin=host.url), host.url)
        second = build_release(site, "--wheel", str(real_wheels()["pluggy"])).name
        new_tab = visit(old_tab.context.new_page(), host.url)

    def releases_of(tab):
        names = tab.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")
        return {release for release in (first, second) for name in names if release in name}

    # The old tab has yet to load HDF5, the lexers, the plots and two of its tabs.
    tour.open_files(old_tab, tour.write_files(tmp_path))
    tour.run_jobs(old_tab)
    assert (releases_of(old_tab), releases_of(new_tab)) == ({first}, {second})
    old_tab.close()
    new_tab.reload()
    tour.wait_until_ready(new_tab)
    assert releases_of(new_tab) == {second}

    third = build_release(site, "--wheel", str(real_wheels()["iniconfig"])).name
    with plain_host(tmp_path / "www", host.server_port):
        kept = new_tab.evaluate(UPDATE)
    assert {name.split("/")[-2] for name in kept} == {second, third}


def test_a_new_release_takes_over_while_an_open_tab_is_loading_files(new_page, site, tmp_path):
    build_release(site)
    with plain_host(tmp_path / "www") as host:
        old_tab = visit(new_page(origin=host.url), host.url)
        old_tab.evaluate(KEEP_ASKING_DURING_UPDATE)
        second = build_release(site, "--wheel", str(real_wheels()["pluggy"])).name
        new_tab = visit(old_tab.context.new_page(), host.url)
    new_tab.reload()
    assert second in new_tab.evaluate("document.scripts[0].src")

"""Stock Firefox on a virtual screen. Playwright cannot drive it, so Marionette does."""

import inspect
import json
import os
import shutil
import subprocess
import textwrap
from contextlib import ExitStack, contextmanager

from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from support import wire

FIREFOX, XVFB = shutil.which("firefox-esr"), shutil.which("Xvfb")
PATIENCE_S = 90
PREFERENCES = {
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    # On Linux, WebGPU is off until it is asked for.
    "dom.webgpu.enabled": True,
    "dom.webgpu.workers.enabled": True,
    "gfx.webgpu.ignore-blocklist": True,
    # No name resolves, and Firefox's own background services are off.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
SHOWN = "//*[@role='tabpanel' and not(@hidden)]"
RUN_IN_WORKER = """
const [request, done] = arguments;
import(new URL("js/python.js", location))
  .then((python) => python.call("testing.run", request))
  .then(done, (error) => done(JSON.stringify({ traceback: String(error) })));
"""


def until(condition):
    return Wait(None, timeout=PATIENCE_S, interval=0.1).until(lambda _: condition())


def finished_file(folder, pattern):
    # Firefox makes a file empty before it fills it.
    return until(lambda: next((p for p in folder.glob(pattern) if p.stat().st_size), None))


class Firefox:
    """Works the tab that is shown."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def find(self, xpath):
        """Wait for an element, unless the page shows an error first."""
        alerts = "//*[@role='alert']"
        until(lambda: self.driver.find_elements(By.XPATH, f"{xpath} | {alerts}"))
        assert not [alert.text for alert in self.driver.find_elements(By.XPATH, alerts)]
        return self.driver.find_element(By.XPATH, xpath)

    def show(self, name):
        self.find(f"//*[@role='tab' and .='{name}']").click()

    def press(self, name):
        self.find(f"{SHOWN}//button[.='{name}' and not(@disabled)]").click()

    def choose(self, label, path):
        picker = self.find(f"{SHOWN}//input[@id=//label[.='Choose or drop {label}']/@for]")
        until(picker.is_enabled)
        picker.send_keys(str(path))

    def says(self, words):
        self.find(f"{SHOWN}//*[not(self::option) and text()[contains(., '{words}')]]")

    def in_worker(self, function):
        """As the fixture of that name, once the harness is the open page."""
        request = {"source": textwrap.dedent(inspect.getsource(function)), "args": wire.dumps({})}
        answer = wire.loads(
            self.driver.execute_async_script(RUN_IN_WORKER, [request], sandbox=None)
        )
        assert "traceback" not in answer, answer["traceback"]
        return answer["value"]

    def save(self, button, suffix):
        self.press(button)
        path = finished_file(self.downloads, f"*{suffix}")
        return path.rename(path.with_suffix(".read")).read_bytes()


@contextmanager
def open_firefox(folder):
    """Yield a `Firefox` whose profile and downloads are in `folder`."""
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        # Without a display, Firefox has no WebGL2.
        screen = start(XVFB, "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE)
        display = {"DISPLAY": f":{int(screen.stdout.readline())}", "MOZ_ENABLE_WAYLAND": "0"}
        start(
            FIREFOX,
            "--marionette",
            "--new-instance",
            "--profile",
            profile,
            env=os.environ | display,
        )
        port = int(finished_file(profile, "MarionetteActivePort").read_text())
        driver = Marionette("127.0.0.1", port)
        driver.start_session()
        driver.timeout.script = 3 * PATIENCE_S
        stack.callback(driver.delete_session)
        yield Firefox(driver, downloads)

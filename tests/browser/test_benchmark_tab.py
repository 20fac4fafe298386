import json

from playwright.sync_api import expect

from support.job_tab import JobTab

AS_A_WINDOWS_LAPTOP = """() => {
  Object.defineProperty(navigator, "userAgentData", { value: { platform: "Windows" } });
  Object.defineProperty(GPUAdapterInfo.prototype, "vendor", { value: "intel" });
}"""


def test_every_workload_runs_in_the_page(in_worker):
    async def run_each():
        from tilewave.bench.suite import WORKLOADS
        from tilewave.core.run import RunOptions

        workloads = [entry.prepare(entry.least_scale) for entry in WORKLOADS.values()]
        return [(await each.run(RunOptions("cpu"))).run.backend for each in workloads]

    assert in_worker(run_each) == ["cpu"] * 9


def test_cancel_keeps_the_finished_measurements(cpu_app):
    cpu_app.get_by_role("tab").last.click()
    tab = JobTab(cpu_app, "Benchmark", "Measurements")
    expect(tab.button("Download JSON")).to_be_disabled()
    machine = tab.panel.get_by_role("region", name="This machine")
    expect(machine).to_contain_text("NumPy")
    expect(machine).to_contain_text("Largest buffer")
    expect(machine).to_contain_text("A software adapter")
    expect(machine.get_by_text("Do you have a second GPU?")).to_be_hidden()

    tab.button("Run").click()
    expect(tab.table).to_contain_text("Ranking genes")
    tab.button("Cancel").click()
    expect(tab.panel).to_contain_text("Cancelled.")
    first = json.loads(tab.save("Download JSON").read_text())[0]
    assert (first["workload"], first["backend"]) == ("expression", "cpu")
    expect(tab.table).to_contain_text(first["size"].replace(" x ", " × "))
    assert not tab.error.count()
    cpu_app.get_by_role("tab").first.click()


def test_windows_users_are_told_how_to_get_their_faster_gpu(open_app):
    page = open_app()
    page.evaluate(AS_A_WINDOWS_LAPTOP)
    page.get_by_role("tab").last.click()
    machine = page.get_by_role("region", name="This machine")
    machine.get_by_text("Do you have a second GPU?").click()
    expect(machine.get_by_text("High performance")).to_be_visible()

"""The wheel that pip builds from a git URL, installed away from the checkout.

It borrows the tests' own dependencies, and the checkout's cache of what the build downloads.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import tour

CHECKOUT = Path(__file__).resolve().parents[3]


def git_url_of_working_tree(repository):
    """Commit what `git add --all` would to a new repository, so that edits are tested too."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, repository / name)
    (repository / "build").symlink_to(CHECKOUT / "build")
    git = ["git", "-c", "user.name=tests", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "--all"], ["commit", "--message", "Working tree"]):
        subprocess.run([*git, *step], cwd=repository, check=True)
    return f"git+{repository.as_uri()}"


def test_the_wheel_runs_the_three_jobs_and_the_page(new_page, tmp_path):
    home = tmp_path / "installed"
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(home)}, "text": True}

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], **away)

    offline = ["--quiet", "--no-deps", "--no-index"]
    source = git_url_of_working_tree(tmp_path / "repository")
    python("-m", "pip", "wheel", *offline, "--no-build-isolation", source)
    python("-m", "pip", "install", *offline, "--target", home, *tmp_path.glob("*.whl"))
    assert python("-c", "import tilewave; print(tilewave.__file__)").startswith(str(home))

    command, files = home / "bin" / "tilewave", tour.write_files(tmp_path)
    # On a GPU, so that the shaders are needed.
    tour.check_tables(
        python(command, "markers", files.cells, "--groupby", "kind", "--backend", "webgpu"),
        python(command, "align", files.query, files.target, "--format", "sam", "--evalue", "inf"),
        python(command, "compare", files.submissions),
    )
    serve = [sys.executable, command, "serve", "--no-open", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **away) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            page = new_page(origin=url)
            page.goto(url)
            tour.open_files(page, files)
            tour.run_jobs(page)
        finally:
            server.terminate()

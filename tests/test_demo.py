import os
import subprocess
import sys

from support.project import AGENT, ROOT, Project


def demo(*arguments, **env):
    command = [sys.executable, str(ROOT / "tools" / "demo.py"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env={**os.environ, **env})


def test_it_shows_the_job_and_touches_nothing_of_whoever_runs_it(memory, tmp_path):
    before, scratch = memory.dump(), tmp_path / "temporary"
    scratch.mkdir()
    ran = demo(**AGENT, MEMORY_DB=str(memory.path), TMPDIR=str(scratch), TEMP=str(scratch))
    assert (ran.returncode, ran.stderr) == (0, "")
    for shown in ("decision:half-even (verified", "preference:no-review (unverified", "Postgres 15", "backed up"):
        assert shown in ran.stdout
    assert memory.dump() == before and not list(scratch.iterdir())


def test_keep_leaves_a_memory_and_its_page_but_never_uses_a_full_folder(tmp_path):
    kept = Project(tmp_path / "kept", repository=False)
    assert demo("--keep", kept.root).returncode == 0
    assert kept.json("show decision:half-up")["status"] == "superseded"
    assert b"half to even" in (kept.root / "memory.html").read_bytes()
    before, again = kept.dump(), demo("--keep", kept.root)
    assert (again.returncode, kept.dump()) == (1, before) and "not an empty folder" in again.stderr

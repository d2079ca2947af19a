"""The lines that `setup` writes on Windows run, and cannot block, in each shell that a host may give them to.

cmd is wine's. PowerShell 7 and bash are this system's, so for them the two paths in a line are made this system's too.
"""

import json
import os
import subprocess
import sys

import pytest

from project_memory import hosts
from support.programs import powershell
from support.project import bare_environment
from support.wine import PYTHON, TIMEOUT_SECONDS, WindowsProject, on_windows

PAYLOAD = json.dumps({"hook_event_name": "SessionStart"})
# PowerShell 5.1 has neither `||` nor the other operators that came with version 7.
PARSE = """
$tokens = $errors = $null
foreach ($line in $input) {
    [void][Management.Automation.Language.Parser]::ParseInput($line, [ref]$tokens, [ref]$errors)
    $new = $tokens | Where-Object { $_.Kind -in 'OrOr', 'AndAnd', 'QuestionQuestion', 'QuestionMark' }
    if ($errors -or $new) { 'refused' } else { 'parsed' }
}
"""


def run(*command, cwd, stdin=PAYLOAD):
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    options = {"capture_output": True, "encoding": "utf-8", "timeout": TIMEOUT_SECONDS}
    return subprocess.run(command, cwd=cwd, input=stdin, env={**os.environ, **quiet}, **options)


def in_powershell(line, cwd, stdin=PAYLOAD):
    return run(powershell(), "-NoProfile", "-NonInteractive", "-Command", line, cwd=cwd, stdin=stdin)


@pytest.fixture(scope="module")
def wired(wine, tmp_path_factory):
    """A project in which Windows' Python has installed the skill and wired every host, under awkward names."""
    home = tmp_path_factory.mktemp("windows") / "Ana O'Brien (año 2) & co"
    for host in hosts.all_hosts():
        (home / host.user_folder).mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "environ", bare_environment(home))
        project = WindowsProject(home / "app", wine, home).init()
        project("install --project . --target", on_windows(home / "skill"))
    return project


@pytest.fixture
def lines(wired, monkeypatch):
    """Each host's lines."""
    monkeypatch.setenv("HOME", str(wired.home))
    found = {}
    for host in hosts.all_hosts():
        wiring = host.wiring()
        found[host.name] = [line for path in wiring.hook_files(wired.root) for line in wiring.hook_lines(path)]
        assert found[host.name], host.name
    monkeypatch.setenv("HOME", str(wired.home.parent))
    return found


def on_this_system(line, wired):
    """Its Python is given an awkward path too."""
    python = wired.home / "python"
    if not python.exists():
        python.symlink_to(sys.executable)
    assert line.startswith(f"{PYTHON} -S Z:/")
    script_and_job = line.removeprefix(f"{PYTHON} -S Z:")
    home = script_and_job.partition("/skill/")[0]
    return f"{home}/python -S {script_and_job}"


def with_the_script_gone(line):
    return line.replace("/scripts/memory.py", "/gone/memory.py")


def test_every_line_parses_in_powershell(wired, lines):
    ours = sorted({line for of_host in lines.values() for line in of_host})
    released = ["python memory.py reminder || true", '"C:/Program Files/python.exe" memory.py reminder']
    verdicts = in_powershell(PARSE, wired.root, stdin="\n".join(ours + released)).stdout.split()
    assert verdicts == ["parsed"] * len(ours) + ["refused"] * len(released)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_line_runs_and_cannot_block_in_powershell_and_bash(wired, lines, host):
    line = on_this_system(lines[host][0], wired)
    for shell in (in_powershell, lambda line, cwd: run("bash", "-c", line, cwd=cwd)):
        assert "Owner: Ana" in shell(line, wired.root).stdout
        assert shell(with_the_script_gone(line), wired.root).returncode == 0


def test_a_line_survives_what_cursor_and_gemini_put_around_it(wired, lines):
    line = on_this_system(lines["claude"][0], wired)
    assert not any("#" in line for line in lines["cursor"])
    prompt = json.dumps({"hook_event_name": "SubagentStart"})
    assert '"SubagentStart"' in in_powershell(f"'{prompt}' | & {{ $input | {line} }}", wired.root).stdout
    with_exit_code = f"{with_the_script_gone(line)}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}"
    assert in_powershell(with_exit_code, wired.root).returncode == 0


def test_the_lines_of_the_hosts_that_may_use_cmd_run_there(wired, lines):
    for host in ("codex", "opencode"):
        ran = wired.cmd(lines[host][0], stdin=PAYLOAD)
        assert "Owner: Ana" in ran.out, ran.out + ran.err
    assert wired.cmd(with_the_script_gone(lines["codex"][0]), stdin=PAYLOAD).exit_code == 0


def test_doctor_runs_a_line_in_its_hosts_shell(windows):
    """Wine has cmd, which OpenCode uses, and no real PowerShell."""
    windows("setup --host opencode")
    assert "they run" in windows("doctor")
    (plugin,) = windows.home.rglob("project-memory.js")
    plugin.write_text(with_the_script_gone(plugin.read_text(encoding="utf-8")), encoding="utf-8")
    assert "failed in cmd" in windows.run("doctor").out


def test_setup_is_removed_without_a_trace(windows):
    windows.file("CLAUDE.md", "Ours\r\n")
    windows("setup --mcp")
    assert (windows.home / ".codex/hooks.json").exists()
    windows("setup --remove")
    assert sorted(path.name for path in windows.root.iterdir()) == [".git", ".memory", "CLAUDE.md"]
    assert (windows.root / "CLAUDE.md").read_bytes() == b"Ours\r\n" and not list(windows.home.iterdir())


@pytest.mark.parametrize("vendor", [[], ["--vendor"]])
def test_the_lines_that_a_team_commits_run_in_powershell(wine, memory, vendor):
    if not vendor:
        memory("install --host codex")
    memory("setup --host codex --shared", *vendor)
    line = hosts.by_name("codex").wiring().hook_lines(memory.root / ".codex/hooks.json")[0]
    (memory.root / "src").mkdir()
    assert "Owner: Ana" in in_powershell(line, memory.root / "src").stdout
    assert in_powershell(PARSE, memory.root, stdin=line).stdout.split() == ["parsed"]

import os

import pytest
from hypothesis import HealthCheck, settings

from project_memory.model import times
from support.project import Clock, Project, bare_environment

# Property tests try the same examples in every run, and never fail for being slow.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow-hosts", action="store_true", help="also run the real Gemini CLI, Copilot CLI and OpenCode")
    parser.addoption("--wine", action="store_true", help="also run Windows' Python under wine, and PowerShell")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a throw-away home and a cleared environment."""
    folder = tmp_path / "home"
    folder.mkdir()
    environment = bare_environment(folder)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def fresh(tmp_path):
    """A Git repository with no memory yet."""
    return Project(tmp_path / "billing")


@pytest.fixture
def memory(fresh):
    """A repository whose memory belongs to person:ana."""
    return fresh.init()


@pytest.fixture
def clock(monkeypatch):
    """A fake clock for the commands that run in this process.

    List it before `memory` among a test's arguments, or the memory will be created at the real time.
    """
    fake = Clock("2026-06-15T12:00:00")
    monkeypatch.setattr(times, "now", fake.now)
    return fake

import pytest

from support.wine import WindowsProject, running_wine


@pytest.fixture(scope="session")
def wine(request, tmp_path_factory):
    if not request.config.getoption("--wine"):
        pytest.skip("Windows' Python runs only with --wine")
    with running_wine(tmp_path_factory.mktemp("wine")) as variables:
        yield variables


@pytest.fixture
def windows(wine, home, tmp_path):
    """A memory that Windows' Python has created, in a folder whose name has an accent, a space and parentheses."""
    return WindowsProject(tmp_path / "Facturación (v2)", wine, home).init()

import pytest

from books import Books


@pytest.fixture(autouse=True)
def no_project_from_the_environment(monkeypatch):
    monkeypatch.delenv("TURNLEDGER_PROJECT", raising=False)


@pytest.fixture
def books(tmp_path):
    return Books(tmp_path / "project")


@pytest.fixture(scope="module")
def module_books(tmp_path_factory):
    """For a module whose cases share one ledger, each in a workload of its own."""
    return Books(tmp_path_factory.mktemp("project"))

import json
from dataclasses import dataclass

import pytest
import sklearn.ensemble  # noqa: F401  (loads OpenMP)
from threadpoolctl import threadpool_limits

from unswayed.cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, *words):
        """Exit 2, nothing on standard output, and one line with these words."""
        one_line = self.status == 2 and not self.out and len(self.err.splitlines()) == 1
        return one_line and all(word in self.err for word in words)


@pytest.fixture(autouse=True, scope="session")
def _one_openmp_thread():
    """Boosted trees crawl when their threads wait on cores that other test workers hold."""
    with threadpool_limits(1, user_api="openmp"):
        yield


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        status = main([*command.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run

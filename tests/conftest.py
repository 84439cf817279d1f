import json
from dataclasses import dataclass

import pytest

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


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more):
        status = main([*command.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run

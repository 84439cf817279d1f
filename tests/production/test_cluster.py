"""On a real cluster of worker processes, on loopback."""

import os
import signal
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, Security, WorkerPlugin
from families import answers, table
from sklearn.base import clone

from unswayed import CertifiedClassifier, CertifiedRegressor, fit_on_cluster
from unswayed.cluster import table as cluster_table

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.xdist_group("cluster")]


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """In three files of small row groups, with duplicates across them and gaps in the targets."""
    monkeypatch.setattr(cluster_table, "CELLS_IN_A_TASK", 700)
    monkeypatch.setattr(cluster_table, "_FAN_IN", 3)
    X, labels, numbers = table(700)
    frame = X.assign(label=labels, value=numbers, author=np.arange(700) // 5)
    frame = pd.concat([frame, frame[:40], frame.iloc[[3] * 60]]).sample(frac=1, random_state=0)
    frame = frame.reset_index(drop=True)
    frame.loc[100:260, ["label", "value"]] = None
    (tmp_path / "rows").mkdir()
    for start in range(0, 800, 300):
        frame[start : start + 300].to_parquet(
            tmp_path / "rows" / f"{start}.parquet", row_group_size=50
        )
    return frame


def assert_identical(model, client, frame, folder, contributor=None):
    target = "label" if isinstance(model, CertifiedClassifier) else "value"
    ignore = {"label", "value", "author"} - {target, contributor}
    X = frame.drop(columns=["label", "value", "author"])
    alone = clone(model).fit(X, frame[target], contributor and frame[contributor])
    fit_on_cluster(model, folder, target, client, contributor=contributor, ignore=ignore)
    assert answers(model, X) == answers(alone, X)
    assert (model.fingerprint_, model.model_.describe()) == (
        alone.fingerprint_,
        alone.model_.describe(),
    )
    # A key digests a partition's rows in order.
    assert model.model_.reusable().keys() == alone.model_.reusable().keys()


SPREAD = {"method": "partitions", "n_partitions": 4, "spread": 3, "max_rows": 30}


@pytest.mark.parametrize(
    ("model", "contributor"),
    [
        (CertifiedClassifier(2), None),
        (CertifiedClassifier(2, threat="relabel"), None),
        (CertifiedClassifier(1), "author"),
        (CertifiedClassifier(settings=SPREAD | {"aggregation": "runoff"}), None),
        (CertifiedRegressor(4, threat="rewrite"), None),
        (CertifiedRegressor(60), None),
        (CertifiedClassifier(settings={"method": "neighbors"}), None),
    ],
)
def test_the_model_is_that_of_one_process(client, frame, tmp_path, model, contributor):
    assert_identical(model, client, frame, tmp_path / "rows", contributor)


@pytest.mark.parametrize("gap", [0, np.nan])
def test_many_classes_get_the_model_of_one_process(client, tmp_path, gap):
    label = np.arange(300) % 6
    numbers = np.random.default_rng(0).normal(20 + label[:, None], size=(300, 3))
    numbers[:, 2] += gap
    frame = pd.DataFrame(numbers, columns=list("uvw")).assign(label=label, value=0, author=0)
    frame.to_parquet(tmp_path / "rows.parquet")
    model = CertifiedClassifier(2)
    assert_identical(model, client, frame, tmp_path / "rows.parquet")
    assert ("nearest" in model.model_.describe()) == (gap == 0)


@pytest.mark.parametrize("stage", ["by_partition", "fitted"])
def test_a_worker_is_killed_part_way(client, frame, tmp_path, stage):
    marker = tmp_path / "killed"

    class Dies(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "memory" and str(key).startswith(stage):
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(Dies(), name="dies")
    assert_identical(CertifiedClassifier(2), client, frame, tmp_path / "rows")
    assert marker.exists()


def test_the_command(client, frame, run):
    frame[:50].to_csv("new.csv", index=False)
    command = "regress rows new.csv --target value --ignore label author --budget 3"
    for out, scheduler in (("a", ""), ("b", client.scheduler.address), ("c", "local")):
        assert (
            run(f"{command} --out {out}.csv {scheduler and '--scheduler'} {scheduler}").status == 0
        )
    assert Path("a.csv").read_text() == Path("b.csv").read_text() == Path("c.csv").read_text()
    on_cluster = f"--target label --scheduler {client.scheduler.address}"
    assert run(f"classify new.csv new.csv {on_cluster}").refused("Parquet")
    frame.iloc[:, ::-1].to_parquet("rows/other.parquet")
    for out, scheduler in ("a", ""), ("b", f"--scheduler {client.scheduler.address}"):
        assert run(f"{command} --out {out}.csv {scheduler}").status == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    frame.iloc[:, 1:].to_parquet("rows/other.parquet")
    assert run(f"classify rows new.csv {on_cluster}").refused("other columns")


def test_the_local_cluster_takes_nothing_from_a_stranger():
    with cluster_table.connect("local") as own:
        address, port = own.scheduler.address, own.cluster.scheduler.http_server.port
        with pytest.raises((OSError, RuntimeError, TypeError)):
            Client(address.replace("tls", "tcp"), timeout=1, set_as_default=False)
        with pytest.raises(OSError, match="certificate"):
            Client(address, timeout=1, security=Security.temporary(), set_as_default=False)
        with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as web:
            web.request("GET", "/health")
            assert (web.getresponse().status, port != 8787) == (404, True)

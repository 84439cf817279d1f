"""Time and memory to read a training file: python reading.py FOLDER. The files are made once."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

# In a process of its own, so that the peak is this file's alone.
READ = """
import re, sys, time
from pathlib import Path
from unswayed.files.inputs import read_training
from unswayed.files.samples import FileOptions
from unswayed.threats import Threat

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1000

before, start = peak(), time.perf_counter()
shape = read_training(Path(sys.argv[1]), FileOptions("label", spread=True), Threat()).X.shape
print(f"{shape}: {time.perf_counter() - start:.2f} s, {peak() - before:.0f} MB")
"""


def make(folder):
    rng, count = np.random.default_rng(0), 1_000_000
    frame = pd.DataFrame(rng.normal(size=(count, 6)).round(4)).add_prefix("x")
    frame["city"] = rng.choice(["Oslo", "Lima", "Pune", "Cork"], count)
    frame["user"] = [f"user {number}" for number in rng.integers(50_000, size=count)]
    frame["label"] = rng.choice(["yes", "no"], count)
    frame.to_csv(folder / "rows.csv", index=False)
    frame.to_parquet(folder / "rows.parquet")
    frame.to_json(folder / "rows.jsonl", orient="records", lines=True)
    for kind in "float32", "float64":
        values = rng.standard_normal(100_000 * 768, kind)
        vectors = pa.ListArray.from_arrays(np.arange(100_001, dtype=np.int32) * 768, values)
        table = pa.table({"vector": vectors, "label": frame.label[:100_000]})
        pq.write_table(table, folder / f"vectors.{kind}.parquet")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not folder.exists():
        folder.mkdir()
        make(folder)
    for path in sorted(folder.iterdir()):
        print(path.name, end=" ", flush=True)
        subprocess.run([sys.executable, "-c", READ, path], check=True)

"""The text tables with a pretrained encoder, which is trusted, at a budget of 1%."""

import math
import sys
from pathlib import Path

from datasets import TASKS, read
from results import HERE, run

if __name__ == "__main__":
    data = Path(sys.argv[1])
    for name in "sms", "enron", "youtube":
        task, budget = TASKS[name], math.ceil(0.01 * len(read(data, name, "train")[0]))
        options = ["--target", task.target, *(["--ignore", *task.ignore] if task.ignore else [])]
        options += ["--budget", budget, "--settings", HERE / "settings/encoder.toml"]
        summary = run("classify", data, name, *options)[0]
        print(f"{name}: {summary['balanced_certified_accuracy']:.1%} balanced certified accuracy")

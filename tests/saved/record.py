"""Record the fixtures of a new format: python tests/saved/record.py. Never replace an old one."""

import gzip
import json
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent))
    from families import FAMILIES, answers, rows_for, unfitted

    from unswayed import save
    from unswayed.saving.container import VERSION

    folder, recorded = HERE / f"format-{VERSION}", {}
    folder.mkdir()
    for name in FAMILIES:
        model, X = unfitted(name).fit(*rows_for(name)), rows_for(name, 1)[0][:4]
        path = folder / f"{name.replace(' ', '-')}.gz"
        save(model, path)
        path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        queries = X.to_dict("list") if hasattr(X, "to_dict") else X.tolist()
        recorded[path.stem] = {"queries": queries, "answers": answers(model, X)}
    (folder / "answers.json").write_text(json.dumps(recorded))

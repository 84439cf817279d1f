"""Draw docs/region.png.

Usage: python benchmarks/region.py
"""

import re
from pathlib import Path

from unswayed import plot_region

if __name__ == "__main__":
    docs, names = Path(__file__).parent.parent / "docs", {}
    exec(re.findall(r"```python\n(.*?)```", (docs / "correct.md").read_text(), re.DOTALL)[0], names)
    plot_region(names["model"], names["X"], names["y"]).savefig(docs / "region.png", dpi=90)

"""HACK's benchmarks. `./run bench --help` lists them."""

import sys
from pathlib import Path

# The PyTorch reference ships in the daemon's wheel, since hack-prove times it too.
sys.path.append(str(Path(__file__).resolve().parents[2] / "deploy" / "wheels"))

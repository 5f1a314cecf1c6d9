"""Times `simplify` against onnxsim's, with a ModelProto in and out: `python bench/in_memory.py MODEL...`.

The two take turns, each call in a fresh process. Imports and loading are not timed.
"""

import argparse
import importlib
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import onnx

MODULES = ["shapewright.onnxsim", "onnxsim"]


def measure(module: str, path: Path) -> tuple[float, float, int]:
    """The seconds on the clock and of the processor, and the nodes that are left."""
    simplify, model = importlib.import_module(module).simplify, onnx.load(path)
    clock, processor = time.perf_counter(), time.process_time()
    result, _ = simplify(model)
    return time.perf_counter() - clock, time.process_time() - processor, len(result.graph.node)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for path in arguments.models:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            rounds = [[pool.submit(measure, name, path).result() for name in MODULES] for _ in range(arguments.runs)]
        ours, theirs = (
            [statistics.median(figures) for figures in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)
        )
        print(f"{path} ({path.stat().st_size / 1e6:.1f} MB), load {os.getloadavg()[0]:.1f}")
        for name, (clock, processor, nodes) in zip(MODULES, (ours, theirs), strict=True):
            print(f"  {name:20} {clock:8.3f} s, processor {processor:8.3f} s, {nodes:.0f} nodes")
        print(f"  ratio {theirs[0] / ours[0]:.1f}, processor {theirs[1] / ours[1]:.1f}")


if __name__ == "__main__":
    main()

"""Times shapewright beside other tools, or each of its features alone. Prints Markdown, and progress on stderr."""

import argparse
import shutil
import tempfile
from pathlib import Path

import features
import peers
from measure import Runner
from models import MODELS
from tables import machine


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    modes = ["peers", "infer", "simplify", "features", "fetch"]
    parser.add_argument("mode", nargs="?", choices=modes, default="peers", help="peers is infer and simplify")
    parser.add_argument("--only", action="append", metavar="TEXT", help="the models with this in their name")
    parser.add_argument("--limit", type=float, default=8, metavar="SECONDS", help="for each run (default: 8)")
    parser.add_argument("--check-all", action="store_true", help="check the results of the largest graphs too")
    options = parser.parse_args()

    wanted = options.only or (features.DEFAULT_MODELS if options.mode == "features" else [""])
    models = [model for model in MODELS if any(text in model.name for text in wanted)]
    if not models:
        parser.error(f"--only matches none of {', '.join(model.name for model in MODELS)}")
    if not options.limit > 0:
        parser.error("--limit must be above 0")
    if not (shutil.which("time") and shutil.which("timeout")):
        parser.error("GNU time and timeout must be installed")

    paths = [model.path for model in models]  # nothing is downloaded or generated once timing has begun
    if options.mode == "fetch":
        print(*paths, sep="\n")
        return
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(options.limit, Path(scratch))
        if options.mode == "features":
            print(machine([]), *features.tables(models, runner), sep="\n")
            return
        print(machine(peers.PACKAGES), flush=True)
        for contest in peers.CONTESTS:
            if options.mode in ("peers", contest.verb):
                print(*contest.tables(models, runner, options.check_all), "", sep="\n", end="", flush=True)


if __name__ == "__main__":
    main()

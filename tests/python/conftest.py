import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def shapewright():
    """Runs the command, and expects `status` of it unless that is None."""
    binary = os.environ.get("SHAPEWRIGHT", ROOT / "target/debug/shapewright")

    def run(*arguments, status=0, text=True, **options):
        command = [binary, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=text, check=False, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    return run

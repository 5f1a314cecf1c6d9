"""Markdown for the results."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from measure import BINARY, Run


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def usage(run: Run) -> str:
    if run.failure:
        return run.failure
    milliseconds = run.seconds * 1000
    return f"{milliseconds:,.{1 if milliseconds < 10 else 0}f} ms, {run.megabytes:,.0f} MB"


def machine(packages: list[str]) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ours = subprocess.check_output([BINARY, "--version"], text=True).strip()
    versions = [ours, f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in packages)]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, "
        f"{platform.system()}, load average {os.getloadavg()[0]:.1f} at the start.\n{', '.join(versions)}.\n"
    )

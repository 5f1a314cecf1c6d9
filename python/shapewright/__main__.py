"""The `shapewright` command."""

import signal
import sys

from ._native import command


def main() -> None:
    # Python's own handler would wait until the command is done.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command(["shapewright", *sys.argv[1:]]))


if __name__ == "__main__":
    main()

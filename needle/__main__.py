"""The entry point, for the command line and for the roles in which needle starts itself."""

import os
import signal
import sys

from needle import signals


def main() -> None:
    # Each role imports only what it needs: the server process must stay free of native model code.
    match sys.argv[1:]:
        case ["--internal-worker", descriptor]:
            from needle import children

            children.die_with_parent()
            from needle.worker import process as worker

            worker.main(int(descriptor))
        case ["--internal-build", recipe, cache_dir, again]:
            from needle.model import cache

            cache.main(recipe, cache_dir, again == "1")
        case arguments:
            if "--serve" in arguments:  # until the server has its own handlers, there is nothing to drain
                for number in signals.stopping():
                    signal.signal(number, lambda *_: os._exit(0))
            from needle import cli

            cli.main(prog_name="needle")


if __name__ == "__main__":
    main()

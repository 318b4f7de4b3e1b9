"""The ``fastclust`` command: arguments, progress and messages only."""

import gc
import os
import sys
import warnings
from typing import Any

from typer import BadParameter

from fastclust.cli.commands import app
from fastclust.cli.messages import say
from fastclust.cli.names import names
from fastclust.errors import FastclustError, UsageError

INTERRUPTED = 130
# Typer does not export the base of its parser's errors, and its releases keep it in two places.
ParserError: Any = BadParameter.__base__

app.command()(names)


def main() -> None:
    """Run the command line. Exit with 0 when done, 1 on failure and 2 on a wrong call."""
    # This process is ours, so BLAS need not start threads that a job would only hold back.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.filterwarnings("ignore", module="PIL")  # Remarks on metadata that we do not use.
    gc.set_threshold(100_000)  # Importing makes many objects and little garbage.
    sys.setswitchinterval(0.0002)  # A thread back from a kernel should not wait 5 ms for the GIL.
    try:
        status = app(prog_name="fastclust", standalone_mode=False)
        if status == INTERRUPTED:
            say("fastclust: stopped; run the same command again to go on")
        sys.exit(status)
    except ParserError as error:
        if sys.argv[1:]:
            say(f"fastclust: {error.format_message()}")
        else:
            error.show()  # The help.
        sys.exit(2)
    except (FastclustError, OSError, MemoryError) as error:
        say(f"fastclust: {str(error) or 'out of memory'}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # Spares the interpreter a last sweep of every object.

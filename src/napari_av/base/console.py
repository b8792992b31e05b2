"""What the commands show in a terminal or a log."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from napari_av.base.progress import Progress


def allow_any_name() -> None:
    """A console that cannot show a file's name gets escapes instead of an error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        bars.SpinnerColumn(),
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task, tenths = bar.add_task("Starting", total=1), set()

        def show(message: str, done: float) -> None:
            bar.update(task, description=message, completed=done)
            # A log file gets a few lines instead of a bar.
            if bar.disable and 0 < done < 1 and int(10 * done) not in tenths:
                tenths.add(int(10 * done))
                tell(f"{done:.0%} {message}")

        yield show

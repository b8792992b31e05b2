"""The `napari-av` command. Each subcommand imports what it needs, so that `--help` is quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from napari_av.base.errors import InputError, describe_os_error
from napari_av.base.names import Kernel, Method, PaperMethod, Selection
from napari_av.base.progress import Progress

if TYPE_CHECKING:
    from napari_av.settings import Settings

app = typer.Typer(
    help="Label and measure the arteries and veins in color fundus photos. For research only.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
StudyOption = Annotated[Path, Option(metavar="STUDY", help="The folder for the results.")]
MethodOption = Annotated[
    Method | None, Option(help="What tells arteries from veins. [default: network]")
]
ModelOption = Annotated[Path | None, Option(metavar="FILE", help="A model from train or teach.")]
SettingsOption = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
ScaleOption = Annotated[
    float | None, Option(metavar="X", help="The size of a pixel on the retina.")
]
ModelOutOption = Annotated[Path, Option(metavar="FILE", help="Where to write the model.")]


@app.command()
def view(path: Annotated[Path | None, Argument(metavar="[PHOTO | RESULT | STUDY]")] = None) -> None:
    """Open napari with the plugin, on a photo, a saved result, or a study to review."""
    from napari_av.gui.launch import view

    view(path)


@app.command()
def classify(
    photos: Annotated[list[Path], Argument(metavar="PHOTO_OR_FOLDER...")],
    out: StudyOption,
    method: MethodOption = None,
    model: ModelOption = None,
    vessels: Annotated[
        Path | None, Option(metavar="MASK_OR_FOLDER", help="Your own vessel masks.")
    ] = None,
    settings: SettingsOption = None,
    microns_per_pixel: ScaleOption = None,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="Photos at a time.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A dask cluster to run on.")
    ] = None,
) -> None:
    """Label and measure photos. Run it again to finish or update a study."""
    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, not both.")
    chosen = _settings(settings, method, model, microns_per_pixel)
    _run_study(photos, out, chosen, vessels=vessels, workers=workers, scheduler=scheduler)


@app.command()
def measure(
    labels: Annotated[Path, Argument(metavar="AV_PNG")],
    disc: Annotated[str, Option(metavar="X,Y,DIAMETER", help="The optic disc, in pixels.")],
    out: StudyOption,
    settings: SettingsOption = None,
    microns_per_pixel: ScaleOption = None,
) -> None:
    """Measure your own label map, with red arteries and blue veins."""
    try:
        x, y, diameter = map(float, disc.split(","))
    except ValueError:
        raise InputError(
            f"--disc is {disc!r}, but must be three numbers such as 850,1180,385."
        ) from None
    if labels.is_dir():
        raise InputError(f"{labels} is a folder, but one disc belongs to one label map.")
    _run_study([labels], out, _settings(settings, scale=microns_per_pixel), disc=(x, y, diameter))


@app.command()
def train(
    datasets: Annotated[list[Path], Argument(metavar="DATASET...")],
    method: Annotated[PaperMethod, Option(help="The method to fit.")],
    out: ModelOutOption,
    selection: Annotated[Selection, Option(help="How ga-lda chooses its features.")] = "genetic",
    kernel: Annotated[Kernel, Option(help="The SVMs' kernel.")] = "rbf",
    settings: SettingsOption = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Fit a paper's method on folders with images/ and av/, or on corrected studies."""
    from napari_av.classify.model_files import save_model
    from napari_av.workflows.datasets import read_dataset
    from napari_av.workflows.training import train

    _check_file_name(out)
    photos = [photo for dataset in datasets for photo in read_dataset(dataset)]
    with _progress_bar() as progress:
        model = train(
            photos,
            method,
            _settings(settings),
            selection=selection,
            kernel=kernel,
            seed=seed,
            progress=progress,
        )
    save_model(model, out)
    print(f"Trained {method} on {len(photos)} photos. Use it with --model {out}")


@app.command()
def teach(study: Annotated[Path, Argument(metavar="STUDY")], out: ModelOutOption) -> None:
    """Adapt the network to your camera, from a study's corrected and accepted results."""
    from napari_av.classify.model_files import save_model
    from napari_av.workflows.teaching import reviewed_in, teach

    _check_file_name(out)
    with _progress_bar() as progress:
        teaching = teach(list(reviewed_in(study).values()), _settings(None), progress)
    save_model(teaching.model, out)
    print(f"{teaching.summary} The model is in {out}")


@app.command()
def evaluate(
    dataset: Annotated[Path, Argument(metavar="DATASET")],
    method: MethodOption = None,
    model: ModelOption = None,
    reference_vessels: Annotated[
        bool, Option("--reference-vessels", help="Classify the labeled vessels, not found ones.")
    ] = False,
    settings: SettingsOption = None,
    out: Annotated[Path | None, Option(metavar="CSV", help="Also write the scores here.")] = None,
) -> None:
    """Score a method on a folder with images/ and av/: percent, with 95% intervals."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from napari_av.workflows import evaluation
    from napari_av.workflows.datasets import read_dataset

    if out:
        _check_file_name(out)
    chosen, photos = _settings(settings, method, model), read_dataset(dataset)
    with _progress_bar() as progress:
        scores = evaluation.evaluate(
            photos, chosen, reference_vessels=reference_vessels, progress=progress
        )
    for region in evaluation.REGIONS:
        header, *rows = evaluation.score_table(scores, region)
        table = Table(*header, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*row)
        Console().print(table)
    if out:
        evaluation.save_scores(scores, out)


def _settings(
    file: Path | None,
    method: str | None = None,
    model: Path | None = None,
    scale: float | None = None,
) -> "Settings":
    """The file's settings, overridden by the options that were given."""
    from napari_av.settings import Settings

    if method and model:
        raise InputError("Give --method or --model, not both.")
    settings = Settings.load(file) if file else Settings()
    if method or model:
        settings = settings.changed(classifier={"method": method or "network", "model": model})
    return settings if scale is None else settings.changed(scale={"microns_per_pixel": scale})


def _check_file_name(out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder, but --out names a file.")


def _run_study(inputs: list[Path], out: Path, settings: "Settings", **options: Any) -> None:
    with _progress_bar() as progress:
        from napari_av.store.study import REPORT, TABLE
        from napari_av.workflows.batch import run_study

        try:
            outcome = run_study(inputs, out, settings, progress=progress, **options)
        except KeyboardInterrupt:
            print("Stopped. The same command finishes the rest.", file=sys.stderr)
            raise
    for row in outcome.failed:
        print(f"{row['name']}: {row['reason']}", file=sys.stderr)
    if len(outcome.rows) == 1 and not outcome.failed:
        row = outcome.rows[0]
        print(f"{row['name']}: {row['reason'] or 'AVR ' + format(row['avr'], '.3f')}")
    print(f"{outcome.summary} See {out / TABLE} and {out / REPORT}")
    if outcome.failed:
        raise typer.Exit(1)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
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
                print(f"{done:.0%} {message}", file=sys.stderr)

        yield show


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(describe_os_error(error))


if __name__ == "__main__":
    main()

"""The `napari-av` command. Each subcommand imports what it needs, so that `--help` is quick."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from napari_av.base.console import allow_any_name, progress_bar, tell
from napari_av.base.errors import InputError, describe_os_error
from napari_av.base.names import Kernel, Method, PaperMethod, Selection

if TYPE_CHECKING:
    from napari_av.settings import Settings

app = typer.Typer(
    help="Label and measure the arteries and veins in color fundus photos. For research only.",
    add_completion=False,
    no_args_is_help=True,
    context_settings={"max_content_width": 100},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
StudyOption = Annotated[Path, Option(metavar="STUDY", help="The folder for the results.")]
MethodOption = Annotated[
    Method | None, Option(help="What tells arteries from veins. [default: network]")
]
ModelOption = Annotated[Path | None, Option(metavar="FILE", help="A model from train.")]
SettingsOption = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
ScaleOption = Annotated[
    float | None, Option(metavar="X", help="The size of a pixel on the retina.")
]
ModelOutOption = Annotated[Path, Option(metavar="FILE", help="Where to write the model.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"napari-av {version('napari-av')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def view(
    path: Annotated[Path | None, Argument(metavar="[PHOTO | RESULT | STUDY]")] = None,
    grader: Annotated[
        str | None, Option(metavar="NAME", help="Who grades. A second name grades on its own.")
    ] = None,
    role: Annotated[
        Literal["first", "second"] | None,
        Option(help="Share the first grading, or make a second one."),
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Grade N photos, chosen at random.")
    ] = None,
) -> None:
    """Open napari on a photo, a result, or a study to grade."""
    from napari_av.gui.launch import view

    view(path, grader, role, sample)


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
    manifest: Annotated[
        Path | None, Option(metavar="FILE", help="Each file's participant, eye, visit and more.")
    ] = None,
    microns_per_pixel: ScaleOption = None,
    disc_microns: Annotated[
        float | None, Option(metavar="1800", help="Take each camera's scale from its mean disc.")
    ] = None,
    reset: Annotated[
        bool, Option("--reset", help="Forget the options that the study remembers.")
    ] = False,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="Photos at a time.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A dask cluster to run on.")
    ] = None,
) -> None:
    """Label and measure photos. A study remembers its options: run it again to finish it."""
    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, not both.")
    _run_study(
        photos,
        out,
        _settings(settings, method, model, microns_per_pixel),
        vessels=vessels,
        manifest=manifest,
        disc_microns=disc_microns,
        reset=reset,
        workers=workers,
        scheduler=scheduler,
    )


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
def compare(study: Annotated[Path, Argument(metavar="STUDY")]) -> None:
    """Measure how each eye's vessels changed between visits."""
    from napari_av.store.study import Study
    from napari_av.workflows.comparing import compare_study

    with progress_bar() as progress:
        compared = compare_study(Study.existing(study), progress)
    for remark in compared.remarks:
        tell(remark)
    print(compared.summary)


@app.command()
def figure(
    result: Annotated[Path, Argument(metavar="RESULT")],
    out: Annotated[Path, Option(metavar="FILE", help="A .png or .svg file.")],
) -> None:
    """Draw one photo's figure for a paper."""
    from napari_av.workflows.figure import save_figure
    from napari_av.workflows.opening import load_as_in_table

    _check_file_name(out)
    print(f"See {save_figure(load_as_in_table(result), out)}")


@app.command()
def train(
    datasets: Annotated[list[Path], Argument(metavar="DATASET...")],
    method: Annotated[PaperMethod, Option(help="The method to fit.")],
    out: ModelOutOption,
    selection: Annotated[Selection, Option(help="How ga-lda chooses its features.")] = "genetic",
    features: Annotated[int, Option(help="How many it chooses.")] = 100,
    generations: Annotated[int, Option(help="The genetic search stops after so many.")] = 50,
    target_fitness: Annotated[float, Option(help="Or when its mean fitness is this.")] = 1.0,
    p_pres: Annotated[float, Option(help="The share of ones in the genes it swaps.")] = 0.5,
    kernel: Annotated[Kernel, Option(help="The SVMs' kernel.")] = "rbf",
    hidden: Annotated[
        list[int] | None, Option(help="The MLPs' hidden units; twice for two layers. [default: 40]")
    ] = None,
    main_vessels: Annotated[
        bool, Option("--main-vessels", help="Learn only from wide vessels near the disc.")
    ] = False,
    settings: SettingsOption = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Fit a paper's method. A DATASET has images/ and av/, or is a graded study."""
    from napari_av.classify.model_files import save_model
    from napari_av.workflows.datasets import read_dataset
    from napari_av.workflows.training import Recipe, train

    _check_file_name(out)
    search = {
        "level": features,
        "generations": generations,
        "target_fitness": target_fitness,
        "p_pres": p_pres,
    }
    recipe = Recipe.of(
        selection=selection,
        search=search,
        kernel=kernel,
        hidden=hidden or Recipe().hidden,
        main_vessels=main_vessels,
        seed=seed,
    )
    photos = [photo for dataset in datasets for photo in read_dataset(dataset)]
    with progress_bar() as progress:
        model = train(photos, method, _settings(settings), recipe, progress=progress)
    save_model(model, out)
    print(f"Trained {method} on {len(photos)} photos. Use it with --model {out}")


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
    """Score a method. A DATASET has images/ and av/. Scores are percent, with 95% intervals."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from napari_av.workflows import evaluation
    from napari_av.workflows.datasets import read_dataset

    if out:
        _check_file_name(out)
    chosen, photos = _settings(settings, method, model), read_dataset(dataset)
    with progress_bar() as progress:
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


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make many objects and no garbage, so the collector is spared searching them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _run_study(inputs: list[Path], out: Path, settings: "Settings", **options: Any) -> None:
    with progress_bar() as progress:
        with _importing():
            from napari_av.store.layout import REPORT, TABLE
            from napari_av.workflows.batch import run_study

        try:
            outcome = run_study(inputs, out, settings, progress=progress, say=tell, **options)
        except KeyboardInterrupt:
            tell("Stopped. The same command finishes the rest.")
            raise
    for row in outcome.failed:
        tell(f"{row['name']}: {row['reason']}")
    for remark in outcome.remarks:
        tell(remark)
    if len(outcome.rows) == 1 and not outcome.failed:
        row = outcome.rows[0]
        verdict = f"AVR {row['avr']:.3f}" if row.get("avr") else row["reason"]
        print(f"{row['name']}: {verdict}")
    print(f"{outcome.summary} See {out / TABLE} and {out / REPORT}")
    if outcome.failed:
        raise typer.Exit(1)


def main() -> None:
    allow_any_name()
    atexit.register(gc.freeze)  # or Python ends with a search of all that was imported since
    try:
        app()
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(describe_os_error(error))


if __name__ == "__main__":
    main()

"""Repeat both papers' experiments, and rewrite the tables of docs/papers.md."""

import re
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from common import arguments, markdown
from napari_av import Settings
from napari_av.base.names import Selection
from napari_av.classify.huang.channels import CHANNELS
from napari_av.classify.huang.lda import CrossValidation, photo_folds
from napari_av.classify.huang.linear import standardize
from napari_av.classify.huang.selection import genetic_search
from napari_av.classify.huang.table import FEATURES
from napari_av.classify.model_files import TrainedModel, save_model
from napari_av.pipeline import Pipeline
from napari_av.workflows import evaluation
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.training import Samples, collect_samples, fit

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"
KONDERMANN = {"profile-mlp": 94.39, "profile-svm": 93.44, "roi-mlp": 95.32, "roi-svm": 92.84}
HUANG_TABLE_2 = {"drive": "72.0, 70.9, 73.8, 78 (DRIVE)", "hrf": "81.1, 81.3, 81.6, 89 (NIDEK)"}
HUANG_TABLE_4 = {"genetic": 90.2, "forward": 83.0, "backward": "", "pca": 85.6, "none": 85.5}
_MEASURES = "accuracy", "balanced accuracy", "sensitivity", "specificity", "AUC"


def publish(name: str, header: list[str], rows: list[list]) -> None:
    table = markdown(header, rows)
    print(table, flush=True)
    pattern = rf"(<!-- {name} -->\n\n)(\|.*\n)*"
    PAGE.write_text(
        re.sub(pattern, lambda match: match[1] + table, PAGE.read_text("utf-8")), "utf-8"
    )


def using(model: TrainedModel, file: Path) -> Settings:
    save_model(model, file)
    return Settings(classifier={"model": file})


def kondermann(data: Path, work: Path) -> None:
    training, settings, seconds = read_dataset(data / "hrf" / "train"), {}, {}
    for method in KONDERMANN:
        start = time.perf_counter()
        model = fit(collect_samples(training, method, Settings()), method, Settings())
        settings[method], seconds[method] = using(model, work / method), time.perf_counter() - start
    columns = {  # whether the vessels are given, and the settings
        "before the vote": (True, {"labeling": {"vote": False}}),
        "after the vote": (True, {"labeling": {"consistency": False}}),
        "filters' vessels": (
            False,
            {"labeling": {"consistency": False}, "vessels": {"source": "orientation-score"}},
        ),
        "network's vessels": (False, {"labeling": {"consistency": False}}),
    }
    counts = {method: np.zeros((len(columns), 2, 2)) for method in KONDERMANN}
    for labeled in read_dataset(data / "hrf" / "test"):
        photo, reference = labeled.read()
        pipelines = Pipeline(photo), Pipeline(photo, reference > 0)
        for index, (given, changes) in enumerate(columns.values()):
            for method in KONDERMANN:
                result = pipelines[given].run(settings[method].changed(**changes))
                graph, truth = result.graph, result.graph.at(reference)
                near = np.isin(truth, (1, 2)) & (result.landmarks.disc.radii(graph.points) <= 6)
                right = result.decision.point_classes == truth
                for row, among in enumerate(
                    (near & (graph.widths >= 0.006 * graph.diameter), near)
                ):
                    counts[method][index, row] += right[among].sum(), among.sum()
    rows = [
        [
            f"`{method}`",
            paper,
            *("{:.1f} / {:.1f}".format(*100 * c[:, 0] / c[:, 1]) for c in counts[method]),
            f"{seconds[method]:.0f} s",
        ]
        for method, paper in KONDERMANN.items()
    ]
    publish("kondermann", ["Method", "Paper", *columns, "Training"], rows)


def figures(data: Path, name: str, settings: Settings, stage: str) -> list[str]:
    scores = evaluation.evaluate(
        read_dataset(data / name / "test"), settings, reference_vessels=True
    )
    chosen = {s.metric: s.value for s in scores if (s.stage, s.region) == (stage, "all vessels")}
    return [f"{chosen[measure]:.1f}" for measure in _MEASURES]


def search(samples: Samples, level: int = 100) -> tuple[np.ndarray, np.ndarray]:
    table, folds = standardize(samples.vectors)[0], photo_folds(samples.photos)
    return genetic_search(CrossValidation(table, samples.is_artery, folds), level=level)


def huang(data: Path, work: Path) -> None:
    samples = {
        name: collect_samples(read_dataset(data / name / "train"), "ga-lda", Settings())
        for name in HUANG_TABLE_2
    }
    table_2, table_4 = [], []
    for name, selection in [("drive", "genetic"), *(("hrf", s) for s in get_args(Selection))]:
        start = time.perf_counter()
        model = fit(samples[name], "ga-lda", Settings(), selection=selection)
        seconds = f"{time.perf_counter() - start:.0f} s"
        scores = figures(data, name, using(model, work / f"{name}-{selection}"), "after the vote")
        if selection == "genetic":
            table_2.append([f"`{name}`", *scores, HUANG_TABLE_2[name]])
        if name == "hrf":
            table_4.append([selection, *scores, seconds, HUANG_TABLE_4[selection]])
    publish(
        "table 2", ["Set", *_MEASURES, "Paper: accuracy, sensitivity, specificity, AUC"], table_2
    )
    publish("table 4", ["Selection", *_MEASURES, "Fitting", "Paper's accuracy"], table_4)

    important = {
        name: [FEATURES[i] for i in np.argsort(-search(own)[0][:100].sum(axis=0))[:50]]
        for name, own in samples.items()
    }
    kinds = {
        "regions": lambda f: f.group,
        "channels": lambda f: "geometry" if f.group == "geometry" else CHANNELS[f.channel],
    }
    for kind, group_of in kinds.items():
        groups = list(dict.fromkeys(map(group_of, FEATURES)))
        rows = [
            [
                f"`{name}`",
                *(f"{Counter(map(group_of, own))[g] / len(own):.0%}" for g in groups),
            ]
            for name, own in important.items()
        ]
        publish(kind, ["Set", *groups], rows)

    levels = range(20, 201, 20)
    spreads = [
        np.percentile(100 * search(samples["hrf"], level)[1], (100, 50, 0)) for level in levels
    ]
    rows = zip(("best", "median", "worst"), np.transpose(spreads), strict=True)
    publish(
        "figure 9",
        ["Features", *map(str, levels)],
        [[n, *(f"{v:.1f}" for v in r)] for n, r in rows],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kondermann, huang)}
    options = arguments(__doc__, parts).parse_args()
    with TemporaryDirectory() as folder:
        for part in options.only:
            parts[part](options.data, Path(folder))

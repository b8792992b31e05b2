"""Real photos as scenes. An earlier network labels them, from the sharpest view there is."""

import argparse
import csv
from collections import defaultdict
from dataclasses import astuple, replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.imaging.field import FieldOfView
from napari_av.measure.walls import Network, read_rows, traced_kinds
from napari_av.measure.walls_profiles import lay_rows
from napari_av.workflows.registration import Shot, register
from wall_scenes import Scene

SETS = {
    "repeat": 1,
    "hrf": 1,
    "gave": 2,
    "chase": 1,
    "drishti": 2,
    "clinic": 3,
}  # every how many-th photo
_LINE_ARRAYS = ("starts", "points", "normals", "outline", "clear")
_LARGEST_FIELD = 2000  # pixels; larger photos are halved, which loses nothing
_SHARP = 0.17  # blur over the wide vessels' width. A photo alone teaches only if it is sharper
_SHARP_PAIR = 0.21  # likewise, for the sharper of two shots
_PAIR_WEIGHT = 2  # only pairs show how real shots differ
_LARGEST_DOUBT = 0.15


def is_held_out(participant: str) -> bool:
    return int(participant) % 6 == 3


def trace_photos(data: Path, folder: Path) -> None:
    """Keep each training photo's centerlines in `folder`, and list the pairs among them."""
    from napari_av import analyze

    folder.mkdir(parents=True, exist_ok=True)
    for name, stride in SETS.items():
        for path in sorted((data / name / "train/images").iterdir())[::stride]:
            try:
                result = analyze(path)
            except InputError:
                continue
            arrays = {key: getattr(result.centerlines, key) for key in _LINE_ARRAYS}
            arrays["kinds"] = traced_kinds(result.graph, result.centerlines)
            field = astuple(result.field)[:7]
            np.savez(folder / f"{name}-{path.stem}.npz", path=str(path), field=field, **arrays)
    (folder / "pairs.csv").write_bytes((data / "repeat/train/manifest.csv").read_bytes())


def real_shots(folder: Path, teacher: Path) -> list[tuple[Scene, Scene]]:
    """Two scenes with the same stations: the two shots of an eye, or one sharp photo twice."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(teacher, options)

    def network(inputs: dict[str, NDArray]) -> NDArray:
        return session.run(None, inputs)[0]

    shots = []
    for file in sorted(set(folder.glob("*.npz")) - set(folder.glob("repeat-*"))):
        scene = _trusted(_labeled(_load(file), network))
        if _softness(scene) < _SHARP:
            shots.append((scene, scene))

    eyes = defaultdict(list)
    with (folder / "pairs.csv").open() as manifest:
        for row in csv.DictReader(manifest):
            file = folder / f"repeat-{Path(row['file']).stem}.npz"
            if file.exists() and not is_held_out(row["participant"]):
                eyes[row["participant"], row["eye"]].append(file)
    for files in (files for files in eyes.values() if len(files) == 2):
        first, second = map(_load, files)
        for pair in (_pair(first, second, network), _pair(second, first, network)):
            if min(map(_softness, pair)) < _SHARP_PAIR:
                shots += [pair] * _PAIR_WEIGHT
    return shots


def _load(file: Path) -> Shot:
    stored = np.load(file)
    photo = cv2.imread(str(stored["path"]))  # only green is read, so the order does not matter
    lines = SimpleNamespace(**{key: stored[key] for key in (*_LINE_ARRAYS, "kinds")})
    field = stored["field"]
    if field[2] > _LARGEST_FIELD:
        photo = cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        lines.points, lines.outline, field = lines.points / 2 - 0.25, lines.outline / 2, field / 2
    return Shot(photo, FieldOfView(*field[:3], *map(int, field[3:])), lines)


def _labeled(shot: Shot, network: Network) -> Scene:
    green, lines = cv2.extractChannel(shot.photo, 1), shot.lines
    rows = lay_rows(lines, shot.field.diameter, lines.kinds)
    reading = read_rows(green, shot.field, rows, None, network)
    widths, centers, spreads, blurs = map(
        rows.at_stations, (reading.widths, reading.centers, reading.spreads, reading.blurs)
    )
    seen = lines.clear & shot.field.contains(*lines.points.T, margin=0.02 * shot.field.diameter)
    return Scene(
        green,
        shot.field.diameter,
        lines.starts,
        lines.points,
        lines.normals,
        np.where(seen, widths, np.nan),
        centers,
        spreads,
        blurs,
        lines.kinds,
    )


def _softness(scene: Scene) -> float:
    return float(np.median(scene.blurs) / np.percentile(np.fmax(scene.widths, 1), 93))


def _trusted(scene: Scene) -> Scene:
    return replace(scene, widths=np.where(scene.doubts < _LARGEST_DOUBT, scene.widths, np.nan))


def _pair(first: Shot, second: Shot, network: Network) -> tuple[Scene, Scene]:
    """Both shots at the first one's stations, with the widths that they show together."""
    transform, lines = register(first, second), first.lines
    normals, scales = transform.across(lines.points, lines.normals)
    moved = SimpleNamespace(**vars(lines) | {"points": transform(lines.points), "normals": normals})
    here, there = _labeled(first, network), _labeled(replace(second, lines=moved), network)

    log_widths = np.log([here.widths, there.widths / scales])
    doubts, blurs = np.array([here.doubts, there.doubts]), np.array([here.blurs, there.blurs])
    weights = 1 / (doubts**2 * blurs**4)  # blur errs the same way everywhere, so it counts extra
    widths = np.exp(np.average(log_widths, axis=0, weights=weights))
    doubt = doubts.min(axis=0)
    return (
        _trusted(replace(here, widths=widths, doubts=doubt)),
        _trusted(replace(there, widths=widths * scales, doubts=doubt)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=trace_photos.__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds repeat/, hrf/ and the rest")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    trace_photos(arguments.data, arguments.folder)

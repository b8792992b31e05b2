"""Fit the five shipped models of the papers' methods, leaving the validation photos out."""

import argparse
from pathlib import Path

from datasets import LABELED_SETS, examples
from napari_av.classify.model_files import save_model
from napari_av.settings import Settings
from napari_av.workflows.datasets import LabeledPhoto
from napari_av.workflows.training import collect_samples, fit

SHARING_FEATURES = (("ga-lda",), ("profile-mlp", "profile-svm"), ("roi-mlp", "roi-svm"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and gave/")
    parser.add_argument("out", type=Path, help="a folder for the model files")
    options = parser.parse_args()
    kept = [e for e in examples(options.data, *LABELED_SETS) if not e.validation]
    photos = [LabeledPhoto(example.path, example.label_path) for example in kept]
    for methods in SHARING_FEATURES:
        samples = collect_samples(photos, methods[0], Settings())
        for method in methods:
            model = fit(samples, method, Settings())
            save_model(model, options.out / f"{method}.npz")
            print(method, model.training, flush=True)


if __name__ == "__main__":
    main()

import pytest

from napari_av import InputError
from napari_av.workflows.datasets import LabeledPhoto, pair_masks, read_dataset


def folder_of(root, photos, labels):
    for part, stems in (("images", photos), ("av", labels)):
        for stem in stems:
            (root / part / stem).parent.mkdir(parents=True, exist_ok=True)
            (root / part / f"{stem}.png").touch()
    return root


def test_labels_may_add_a_suffix(tmp_path):
    pairs = {"01": "01_av", "01_h": "01_h_AVmanual", "011": "011", "a/im1": "a/im1.ah"}
    dataset = read_dataset(folder_of(tmp_path, pairs, pairs.values()))
    found = {pair.photo.stem: pair.labels.stem for pair in dataset}
    assert found == {"01": "01_av", "01_h": "01_h_AVmanual", "011": "011", "im1": "im1.ah"}


@pytest.mark.parametrize(
    ("photos", "labels", "cause"),
    [
        (["1", "2"], ["2"], r"1\.png has no label map"),
        (["2"], ["1", "2"], r"1\.png has no photo"),
        (["1"], ["10_av"], r"1\.png has no label map"),
        (["eye"], ["eye_2"], r"eye\.png has no label map"),
        (["1"], ["1_first", "1_second"], r"1_first\.png and .*1_second\.png"),
    ],
)
def test_what_does_not_pair_is_named(tmp_path, photos, labels, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(folder_of(tmp_path, photos, labels))


def test_masks_may_add_a_suffix(tmp_path):
    stems = ["a/1", "b/1", "b/2"]
    folder_of(tmp_path, stems, ["a/1_mask", "1_mask", "2-vessels"])
    wanted = {tmp_path / "images" / f"{stem}.png": stem for stem in stems}
    masks = tmp_path.resolve() / "av"
    expected = [[masks / "a/1_mask.png"], [], [masks / "2-vessels.png"]]
    assert list(pair_masks(masks, wanted).values()) == expected


def test_another_photos_labels_are_refused(dataset):
    with pytest.raises(InputError, match=r"1\.png does not fit the photo"):
        LabeledPhoto(dataset / "images/0.png", dataset / "av/1.png").read()

"""Named arrays in one `.npz` file, never pickled."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_MAX_BYTES = 1 << 30
_LEVEL = 1


def encode_arrays(arrays: Mapping[str, NDArray]) -> bytes:
    """As `numpy.savez_compressed`, but with the same bytes for the same arrays, and faster."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            # Measured fractions hardly shrink, and trying takes most of the time.
            method = zipfile.ZIP_STORED if array.dtype.kind == "f" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), method, _LEVEL)
    return buffer.getvalue()


def read_arrays(path: Path) -> dict[str, NDArray]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
            raise ValueError("it unpacks to over 1 GB")
        return {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }

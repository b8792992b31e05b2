import os
import subprocess
import sys

import pytest

PROGRAM = """
from napari_av.base.kernels import kernel

@kernel()
def double(x):
    return 2 * x

print(double(21))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="its cache folder does not follow HOME")
@pytest.mark.parametrize("writable", [True, False])
def test_kernels_are_cached_where_they_can_be_and_run_anywhere(tmp_path, writable):
    (tmp_path / "program.py").write_text(PROGRAM)
    home = tmp_path / "home"
    if not writable:  # files in the folders' places stop root too
        home.touch()
        (tmp_path / "__pycache__").touch()
    places = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, tmp_path / "program.py"]
    assert subprocess.check_output(command, env=os.environ | places).strip() == b"42"
    assert any(tmp_path.rglob("*.nbi")) == writable

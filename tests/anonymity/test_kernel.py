import runpy
import shutil
from pathlib import Path

from reticent.anonymity.local import kernel


def test_compiled_code_is_cached_under_a_new_name_once_any_file_of_the_search_changes(tmp_path):
    def cached_as():
        return runpy.run_path(str(folder / "kernel.py"))["cell_cost"].py_func.__qualname__

    folder = shutil.copytree(Path(kernel.__file__).parent, tmp_path / "local", ignore=lambda *_: ["__pycache__"])
    before = cached_as()
    assert cached_as() == before
    (folder / "boxes.py").write_text("SIZE = 1")
    assert cached_as() != before

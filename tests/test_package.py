import re
import subprocess
import sys
from importlib.metadata import distributions, version
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

import reticent

ROOT = Path(__file__).parents[1]
NEEDING = {
    "embeddings": "build --catalog items.csv --embeddings folder -o site.model",
    "pictures": "pictures site.model --site . -o site.pictures",
    "protocols": "simulate erkin log.csv",
    "server": "serve",
    "spark": "build log.csv --engine spark -o site.model",
    "toolkits": "audit log.csv",
}


def call(*words, cwd):
    return subprocess.run(list(map(str, words)), cwd=cwd, check=True, capture_output=True, text=True).stdout


def test_the_public_names_and_version():
    errors = {"ReticentError", "BudgetError", "DataError", "ModelFileError", "OptionError", "OutputError"}
    errors |= {"ServerError", "SharingError", "StateError"}
    assert set(reticent.__all__) == errors | {
        "build",
        "combine",
        "load",
        "evaluate",
        "Device",
        "Model",
        "Recommendation",
        "Evaluation",
        "Ledger",
    }
    assert all(issubclass(getattr(reticent, name), reticent.ReticentError) for name in errors)
    assert reticent.__version__ == version("reticent")


def test_the_python_examples_in_the_manual_run(magazine, start, tmp_path, monkeypatch):
    site = start(catalog=None, sensitive="none")
    monkeypatch.chdir(tmp_path)
    magazine[0].write_csv("clicks.csv")
    magazine[1].write_csv("articles.csv")
    pages = [page.read_text("utf-8") for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))]
    examples = [example for page in pages for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL)]
    assert len(examples) >= 3
    for example in examples:
        exec(example.replace("http://127.0.0.1:8000", site.url), {})
    assert len(site.held()) == 2


def test_a_base_install_from_a_wheel_or_git_runs_the_demo_and_names_missing_extras(tmp_path):
    call(uv := find_uv_bin(), "venv", "--python", sys.executable, "clean", cwd=tmp_path)
    python, command = (tmp_path / "clean" / "bin" / name for name in ("python", "reticent"))
    call(uv, "build", "--wheel", "--python", python, "--out-dir", ".", ROOT, cwd=tmp_path)
    (wheel,) = distributions(path=[str(next(tmp_path.glob("reticent-*.whl")))])
    on_new_python = {"extra": "all", "python_version": "3.15"}
    needs = {
        need.name for need in map(Requirement, wheel.requires) if need.marker and need.marker.evaluate(on_new_python)
    }
    assert "pyspark" in needs
    assert "onnxruntime" not in needs  # which has no build for it
    for source in (next(tmp_path.glob("reticent-*.whl")), f"git+{ROOT.as_uri()}"):
        call(uv, "pip", "install", "--python", python, "--reinstall-package", "reticent", source, cwd=tmp_path)
        assert "because you read" in call(command, "demo", cwd=tmp_path)
        for page in ("evaluation/page.html", "server/dashboard.html", "browser/bundles/reticent.js"):
            assert list(tmp_path.glob(f"clean/lib/*/site-packages/reticent/{page}"))

    (tmp_path / "log.csv").write_text("user,item\nu,a\n")
    (tmp_path / "items.csv").write_text("item,title\na,Rye bread\nb,Island ferries\n")
    script = "import sys, reticent.cli as c; sys.stderr = sys.stdout; [print(c.main(w.split())) for w in sys.argv[1:]]"
    printed = call(python, "-c", script, *NEEDING.values(), cwd=tmp_path)
    assert re.findall(r"pip install 'reticent\[(\w+)\]'.*\n2\n", printed) == list(NEEDING)

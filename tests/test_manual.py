"""The manual's commands and links. test_package.py runs its Python, and web/test_page.py the publisher's tutorial."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import reticent
from manual_files import write_files
from reticent.cli import main, make_parser
from reticent.server.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def shell_lines(page):
    blocks = [text for language, text in BLOCK.findall(page.read_text("utf-8")) if language in ("sh", "")]
    return [line for text in blocks for line in text.replace("\\\n", " ").splitlines() if line.strip()]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def status_of(arguments):
    try:
        return main(arguments)
    except SystemExit as stop:
        return stop.code


def test_the_privacy_tutorial_does_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in shell_lines(ROOT / "docs" / "tutorial-privacy.md"):
        match shlex.split(line, comments=True):
            case ["cd", folder]:
                monkeypatch.chdir(folder)
            case ["reticent", *arguments]:
                fewer = ["--readers", "3000"] if arguments[0] == "sample" else []
                assert status_of(arguments + fewer) == int(line.partition("# exits ")[2] or 0), line
            case words:
                assert words[:2] == ["pip", "install"]
    printed = capsys.readouterr()
    assert re.search(r"Re-identification +high", printed.out)
    assert re.search(r"income +low", printed.out)
    assert "capped at ε = 2" in printed.err
    flagged = pl.read_csv("suspects.csv", schema_overrides={"user": pl.String}).filter(flagged=1)["user"]
    assert flagged.str.starts_with("fake1-").sum() >= 95
    assert len(flagged) <= 105
    assert pl.read_csv("release.csv").group_by("age", "sex", "zip").len()["len"].min() >= 10
    assert reticent.load("site.model").epsilon == 1


@pytest.mark.parametrize("words", [["."], ["new", "--readers", "0"], ["new", "--readers", "1000001"]])
def test_a_sample_that_is_refused_writes_nothing(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["sample", *words]) == 2
    assert not list(tmp_path.iterdir())


def test_every_command_in_the_manual_parses():
    parser = make_parser()
    commands = [line for page in PAGES for line in shell_lines(page) if line.startswith("reticent ")]
    assert len(commands) > 60
    for line in commands:
        assert not parser.parse_known_args(shlex.split(line, comments=True)[1:])[1], line


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("manual"))
    return folder


def commands_to_run(page):
    """Not those that name a cluster or another site, for which tests of their own stand in."""
    lines = [line for line in shell_lines(page) if line.startswith("reticent ")]
    return [shlex.split(line, comments=True)[1:] for line in lines if not re.search("--engine spark|https://", line)]


WITH_COMMANDS = [page for page in PAGES if commands_to_run(page) and "tutorial" not in page.name]


def smaller(words):
    """Encryption is slow. A private model, though, may not be made from a sample of the readers."""
    return [*words, "--items", "3", *["--readers", "10"] * ("-o" not in words)] if words[0] == "simulate" else words


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.stem)
def test_the_commands_of_a_page_run(page, files, request, serve, start, tmp_path, monkeypatch, capsys):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    addresses = {}
    for words in commands_to_run(page):
        if "--embeddings" in words:
            request.getfixturevalue("embedding_model")
        if "reticent-state" in words:
            start("reticent-state")
        if words[0] != "serve":
            assert status_of(smaller(words)) == 0, (words, capsys.readouterr().err)
        elif words[-2] == "--port":  # the second server, on any free port
            addresses[f"http://127.0.0.1:{words[-1]}"] = serve(*words[1:-2]).url
            shutil.copy("second/keys/second-secret", ".")
        else:
            assert serve(*(addresses.get(word, word) for word in words[1:])).http.get("/v1/model").is_success


def test_the_configuration_file_in_the_manual_is_read(tmp_path):
    blocks = BLOCK.findall((ROOT / "docs" / "serving.md").read_text("utf-8"))
    (config := tmp_path / "site.toml").write_text(dict(blocks)["toml"])
    settings = Settings.of({}, str(config))
    assert settings.catalog_files == [str(tmp_path / "articles.csv")]
    assert settings.rules().sensitive == {"politics": ["Elections", "/government/"], "health": ["Wellness"]}


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text("utf-8") for page in PAGES[2:])

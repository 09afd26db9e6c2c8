from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import reticent
from feeds import FeedServer, entry, rss
from harness import CATALOG, DAY, IDS, SPORT, LocalSite, Polled, message
from reticent.data import embeddings
from reticent.models import file
from reticent.server import edition, operations


def test_uploads_and_other_changes_go_on_while_a_catalogue_is_described(start, database, monkeypatch):
    site, describe, meanwhile = start(database=database), edition.describe, []

    def others():
        meanwhile.append(site.post(message(SPORT), timeout=10).status_code)
        if len(meanwhile) == 1:
            site.store([SPORT] * 500)
            site.next_day()

    def slowly(*arguments):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(others).result()
        return describe(*arguments)

    monkeypatch.setattr(edition, "describe", slowly)
    operations.set_catalog(site.state, replace(CATALOG, titles=["New"] * len(IDS)))
    assert meanwhile == [204, 204]
    assert (set(site.model.contents.titles), site.model.contents.epochs) == ({"New"}, 1)


def test_closing_an_epoch_and_rotating_the_key_decode_no_model(site, monkeypatch):
    site.clock.now += DAY + 1
    with monkeypatch.context() as patch:
        patch.delattr(file, "decode")
        site.steward.step()
        operations.rotate_key(site.state)
    assert (site.manifest.epoch.number, len(site.manifest.signers)) == (2, 2)


def test_a_model_with_no_catalogue_keeps_the_features_of_its_texts(start, tmp_path):
    def built(*ids):
        texts = ("red wool hat", "red wool scarf", "blue steel pan", "blue steel pot")
        (path := tmp_path / "items.csv").write_text(
            "item,text\n" + "\n".join(map("{},{}".format, ids, texts, strict=False))
        )
        return reticent.build(catalog=path, quiet=True).contents

    with LocalSite(tmp_path / "state", catalog=None, built=built(*"abcd"), sensitive="none") as site:
        assert site.model.recommend(["c"], n=1)[0].item == "d"
    site = start(catalog=None, built=built(*"efgh"), sensitive="none")
    site.next_day()
    assert (set(site.model.items), site.model.recommend(["g"], n=1)[0].item) == (set("efgh"), "h")


def test_a_text_is_embedded_once_whatever_polls_and_restarts(start, monkeypatch):
    seen = []

    def embed(texts, model):
        seen.extend((model, text) for text in texts)
        return np.array([[len(text), 1, ord(text[0])] for text in texts], np.float32)

    monkeypatch.setattr(embeddings, "embed", embed)
    with FeedServer() as web:
        for name, titles in (("one", "AB"), ("one", "BC"), ("two", "C")):
            web.pages["/feed"] = rss(*(entry(f"/{title}", title) for title in titles))
            news = Polled(start(catalog=None, sensitive="none", embeddings=name), f"{web.url}/feed")
            news.poll()
    assert sorted(seen) == [(name, title) for name in ("one", "two") for title in "ABC"]
    assert news.site.status["model"]["content"] == "embeddings"


def test_the_command_ranks_by_a_sentence_model(serve, embedding_model, tmp_path):
    titles = ("Interest rates rise", "A kitten is rescued", "Central bank tightens policy", "Cat saved from tree")
    (tmp_path / "items.csv").write_text("item,title\n" + "\n".join(map("{},{}".format, "abcd", titles, strict=False)))
    model = serve("--catalog", "items.csv", "--embeddings", embedding_model).model
    assert [model.recommend([item], n=1)[0].item for item in "ab"] == ["c", "d"]
    with pytest.raises(AssertionError, match="needs the files"):
        serve("--embeddings", tmp_path, "--state", "other")

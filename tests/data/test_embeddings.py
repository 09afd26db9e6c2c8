import sys
from pathlib import Path

import numpy as np
import pytest

from reticent.data.embeddings import embed
from reticent.errors import OptionError

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ["tokenizer.json", "onnx/model.onnx"]
SENTENCES = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]


@pytest.fixture
def folder(embedding_model, tmp_path):
    for name in FILES:
        (tmp_path / Path(name).name).symlink_to(embedding_model / name)
    return tmp_path


@pytest.mark.usefixtures("embedding_model")
def test_the_similarities_in_the_quickstart_of_sentence_transformers():
    vectors = embed(SENTENCES, MODEL)
    assert (vectors.shape, vectors.dtype) == ((3, 384), np.float32)
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=2e-4)


def test_a_row_does_not_depend_on_the_other_texts(folder):
    texts = ["word " * 50_000, *SENTENCES, "", *(f"story {number}" for number in range(40)), SENTENCES[0]]
    vectors = embed(texts, folder)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(vectors[[-1, 2, 3]], embed(SENTENCES, folder), atol=1e-5)
    assert embed([], folder).shape == (0, 384)


def test_a_models_own_pooling_is_used(folder):
    by_mean = embed(SENTENCES[:1], folder)[0]
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}')
    assert embed(SENTENCES[:1], folder)[0] @ by_mean < 0.99
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_lasttoken": true, "pooling_mode_mean_tokens": false}')
    with pytest.raises(OptionError, match="must pool"):
        embed(SENTENCES, folder)


def test_a_model_that_cannot_be_used_is_named(tmp_path):
    with pytest.raises(OptionError, match="is no folder"):
        embed(SENTENCES, tmp_path / "missing")
    with pytest.raises(OptionError, match="needs the files"):
        embed(SENTENCES, tmp_path)
    for name in FILES:
        (tmp_path / Path(name).name).write_text("damaged")
    with pytest.raises(OptionError, match="cannot be loaded"):
        embed(SENTENCES, tmp_path)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(OptionError, match=r"pip install 'reticent\[embeddings\]'"):
        embed(SENTENCES, MODEL)

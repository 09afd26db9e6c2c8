"""Sentence embeddings of public text, from a model in ONNX form. No code of the model's own is run."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from reticent.errors import OptionError, needing
from reticent.files import FilePath

_NETWORKS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER, _POOLING, _SETTINGS = "tokenizer.json", "1_Pooling/config.json", "sentence_bert_config.json"
_MOST_TOKENS, _CHARACTERS_PER_TOKEN, _BATCH = 256, 16, 16
_NO_BUILD = " (on Python 3.14, while onnxruntime has no build for a newer one)"


class _Pooling(msgspec.Struct):
    pooling_mode_cls_token: bool = False
    pooling_mode_mean_tokens: bool = True


class _Settings(msgspec.Struct):
    max_seq_length: int | None = None


def embed(texts: Sequence[str], model: FilePath) -> NDArray[np.float32]:
    """A row of length 1 for each text, from its first 256 tokens. `model` is a folder or a name at Hugging Face."""
    encoder = _Encoder(model)
    # Texts of like length go together, so that little of the work is on padding.
    distinct = sorted(dict.fromkeys(texts), key=len) or [""]
    vectors = np.concatenate([encoder.run(distinct[at : at + _BATCH]) for at in range(0, len(distinct), _BATCH)])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    places = {text: place for place, text in enumerate(distinct)}
    return vectors[[places[text] for text in texts]]


class _Encoder:
    def __init__(self, model: FilePath) -> None:
        with needing("embeddings", "--embeddings", also=_NO_BUILD if sys.version_info >= (3, 15) else ""):
            import onnxruntime
            from huggingface_hub import snapshot_download
            from tokenizers import Padding, Tokenizer, Truncation

        self._model, folder = os.fspath(model), Path(model).expanduser()
        if not (self._model and folder.is_dir()):
            with self._failing("is no folder, and cannot be fetched from Hugging Face"):
                files = [_TOKENIZER, _POOLING, _SETTINGS, *_NETWORKS, *(f"{name}_data" for name in _NETWORKS)]
                # One file is nearly all of it, and a second connection fails under a very long HF_HUB_ETAG_TIMEOUT.
                folder = Path(snapshot_download(self._model, allow_patterns=files, max_workers=1))
        network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
        if network is None or not (folder / _TOKENIZER).is_file():
            raise OptionError(
                f"The embedding model {model} needs the files {_TOKENIZER} and {' or '.join(_NETWORKS)}. "
                "Xenova/all-MiniLM-L6-v2 is one that has them."
            )
        with self._failing("cannot be loaded"):
            self._pooling = msgspec.json.decode(_optional(folder / _POOLING), type=_Pooling)
            settings = msgspec.json.decode(_optional(folder / _SETTINGS), type=_Settings)
            tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            tokenizer.truncation = Truncation(max_length=min(settings.max_seq_length or _MOST_TOKENS, _MOST_TOKENS))
            tokenizer.padding = Padding(pad_id=tokenizer.padding.pad_id if tokenizer.padding else 0)
            self._tokenizer = tokenizer.compile()
            onnxruntime.disable_telemetry_events()
            self._session = onnxruntime.InferenceSession(network, providers=["CPUExecutionProvider"])
        if not (self._pooling.pooling_mode_cls_token or self._pooling.pooling_mode_mean_tokens):
            raise OptionError(f"The embedding model {model} must pool its tokens by their mean or by the first.")

    def run(self, texts: list[str]) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode_batch([text[: _MOST_TOKENS * _CHARACTERS_PER_TOKEN] for text in texts])
        ids = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        outputs = {output.name: len(output.shape) for output in self._session.get_outputs()}
        wanted = "sentence_embedding" if "sentence_embedding" in outputs else next(iter(outputs))
        if wanted == "logits" or (wanted != "sentence_embedding" and outputs[wanted] != 3):
            raise OptionError(f"The model {self._model} does not give embeddings.")
        with self._failing("cannot be run"):
            result: Any = self._session.run(
                [wanted], {each.name: known[each.name] for each in self._session.get_inputs()}
            )[0]
        if result.ndim == 3:  # the sum points the same way as the mean
            result = result[:, 0] if self._pooling.pooling_mode_cls_token else (result * mask[:, :, None]).sum(axis=1)
        return np.array(result, np.float32)

    @contextmanager
    def _failing(self, how: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # these libraries' errors have no other base
            cause = str(error).strip().partition("\n")[0]
            raise OptionError(f"The embedding model {self._model} {how}: {cause}") from error


def _optional(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b"{}"

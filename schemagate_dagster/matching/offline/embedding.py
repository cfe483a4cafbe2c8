"""The provider `embedding`: the offline matcher, with a sentence model's sense of which names mean the same."""

from functools import lru_cache
from pathlib import Path

from schemagate_dagster.domain.errors import Invalid, MissingExtra, Unavailable
from schemagate_dagster.domain.settings import Settings
from schemagate_dagster.matching.names import words
from schemagate_dagster.matching.offline.clues import Clue
from schemagate_dagster.matching.offline.matcher import VERSION, Hints, guesses
from schemagate_dagster.matching.protocol import Answer, Question

try:
    import huggingface_hub
    import numpy as np
    import onnxruntime
    from numpy.typing import NDArray
    from tokenizers import Padding, Tokenizer, Truncation
except ImportError as error:
    raise MissingExtra("embedding", "The provider embedding") from error

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = "onnx/model.onnx"
_BATCH = 64
_MOST_TOKENS = 64
_UNRELATED = 0.5
"""The cosine of names that have little to do with each other."""
_NEAREST = 3


class Embedding:
    def __init__(self, settings: Settings) -> None:
        self._model_id = settings.model_id or DEFAULT_MODEL

    def answer(self, question: Question) -> Answer:
        try:
            encoder = _encoder(self._model_id)
        except Unavailable as error:
            return Answer(guesses(question, {}), "heuristic", VERSION, [f"{error} The offline matcher ran without it."])
        return Answer(guesses(question, _hints(encoder, question)), self._model_id, VERSION)


class _Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Idle threads would hog a busy host.
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        loaded = Tokenizer.from_file(tokenizer)
        loaded.padding, loaded.truncation = Padding(), Truncation(_MOST_TOKENS)
        self._tokenizer = loaded.compile()

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """A unit vector for each text: the mean of its tokens'."""
        parts = []
        for start in range(0, len(texts), _BATCH):
            encoded = self._tokenizer.encode_batch(texts[start : start + _BATCH])
            ids = np.array([each.ids for each in encoded], dtype=np.int64)
            mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            tokens = self._session.run(None, {i.name: inputs[i.name] for i in self._session.get_inputs()})[0]
            parts.append((tokens * mask[..., None]).sum(axis=1))
        vectors = np.concatenate(parts)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)


@lru_cache(maxsize=1)
def _encoder(model_id: str) -> _Encoder:
    folder = Path(model_id).expanduser()
    if folder.is_dir():
        weights = next((path for path in (folder / _WEIGHTS, folder / "model.onnx") if path.is_file()), None)
        if not weights or not (folder / "tokenizer.json").is_file():
            raise Invalid(f"{folder} must hold tokenizer.json, and model.onnx or {_WEIGHTS}")
        return _Encoder(weights, folder / "tokenizer.json")
    return _Encoder(_download(model_id, _WEIGHTS), _download(model_id, "tokenizer.json"))


def _download(model_id: str, name: str) -> Path:
    try:
        cached = huggingface_hub.try_to_load_from_cache(model_id, name)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(model_id, name))
    except Exception as error:  # The hub's client passes on the errors of its HTTP library.
        raise Unavailable(
            f"The model {model_id} is no folder and cannot be downloaded ({type(error).__name__}); check model_id."
        ) from None


def _hints(encoder: _Encoder, question: Question) -> Hints:
    fields = question.schema.fields
    headers = encoder.encode([" ".join(words(column.header)) for column in question.columns])
    names = [" ".join(words(field.name)) for field in fields]
    cosines = headers @ encoder.encode(names).T
    if any(field.description for field in fields):
        described = [f"{name}: {field.description}" for name, field in zip(names, fields, strict=True)]
        cosines = np.maximum(cosines, headers @ encoder.encode(described).T)
    hints = {}
    for column, row in zip(question.columns, cosines, strict=True):
        nearest = np.argsort(-row)[:_NEAREST]
        hints[column.name] = {fields[at].name: _clue(float(row[at])) for at in nearest if row[at] > _UNRELATED}
    return hints


def _clue(cosine: float) -> Clue:
    closeness = (cosine - _UNRELATED) / (1 - _UNRELATED)
    return Clue(0.8 * closeness, f"The names are close in meaning ({cosine:.2f}).")

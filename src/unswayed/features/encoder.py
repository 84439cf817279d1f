"""A frozen, pretrained text encoder on ONNX Runtime. The encoder itself is trusted."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from unswayed.arrays import Floats
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError
from unswayed.tables.cells import MAX_CELL_LENGTH, as_objects, is_missing
from unswayed.tables.targets import one_column

_MOST_TOKENS = 256
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")


class TextEncoder(TransformerMixin, BaseEstimator):
    """Texts to unit vectors: the mean of a transformer's token embeddings.

    Each text is run alone, since padding a batch would let its neighbours change its rounding.

    Args:
        name: A model on huggingface.co, or a folder, with `tokenizer.json` and `model.onnx`.
        revision: The commit on huggingface.co. By default, the newest at the time of `fit`.
        digest: The SHA-256 that its files must have. By default, theirs at the time of `fit`.

    Attributes:
        revision_, digest_: What was fitted. Any other files are refused from then on.
    """

    def __init__(
        self,
        name: str = "Xenova/all-MiniLM-L6-v2",
        revision: str | None = None,
        digest: str | None = None,
    ) -> None:
        self.name = name
        self.revision = revision
        self.digest = digest

    def fit(self, X: Any, y: Any = None) -> Self:
        found = locate(str(self.name), self.revision, self.digest)
        self.revision_, self.digest_ = found.revision, found.digest
        return self

    def transform(self, X: Any) -> Floats:
        pinned = getattr(self, "revision_", self.revision), getattr(self, "digest_", self.digest)
        tokenizer, session = _load(locate(str(self.name), *pinned))
        texts = [
            "" if is_missing(text) else str(text)[:MAX_CELL_LENGTH]
            for text in as_objects(one_column(X, "X"))
        ]
        distinct = list(dict.fromkeys(texts))
        wanted = {entry.name for entry in session.get_inputs()}

        def encode(text: str) -> Floats:
            tokens = tokenizer.encode(text.encode(errors="replace").decode())
            inputs = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            output = session.run(
                None, {name: np.array([inputs[name]], np.int64) for name in wanted}
            )[0][0]
            vector: Floats = np.atleast_2d(output).mean(axis=0)
            return vector / max(np.sqrt((vector * vector).sum()), 1e-30)

        batches = in_threads(
            lambda span: list(map(encode, distinct[span])), blocks(len(distinct), 32), "Encoding"
        )
        vectors = dict(
            zip(distinct, [vector for batch in batches for vector in batch], strict=True)
        )
        return np.array([vectors[text] for text in texts], dtype=np.float32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.two_d_array = False, True, False
        return tags


class Files(NamedTuple):
    """An encoder on this machine. `revision` is None for a folder."""

    name: str
    tokenizer: Path
    model: Path
    revision: str | None
    digest: str


def locate(name: str, revision: str | None = None, digest: str | None = None) -> Files:
    """The encoder's files, which must have this digest if one is given."""
    with _loading(name):
        folder = Path(name)
        if not folder.is_dir():
            folder = _download(name, revision)
            revision = folder.name
        tokenizer, *model = encoder_files(folder)
        found = _digest(*((file, file.stat().st_ctime_ns) for file in (tokenizer, *model)))
    if digest not in (None, found):
        raise InputError(
            f"the encoder {name!r} is not the one that the model was fitted with: its files have "
            "changed. Put those back, or fit again."
        )
    return Files(name, tokenizer, model[0], revision, found)


def encoder_files(folder: Path) -> list[Path]:
    """The tokenizer, the model, and any weights that are kept beside it."""
    models = (folder / file for file in _MODEL_FILES)
    model = next(filter(Path.is_file, models), folder / "model.onnx")
    return [folder / "tokenizer.json", model, *sorted(model.parent.glob("model.onnx?*"))]


@cache
def _download(name: str, revision: str | None) -> Path:
    import huggingface_hub

    wanted = ["tokenizer.json", *_MODEL_FILES]
    return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=wanted))


@cache
def _digest(*files_and_times: tuple[Path, int]) -> str:
    total = hashlib.sha256()
    for path, _ in files_and_times:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


@cache
def _load(files: Files) -> tuple[Any, Any]:
    with _loading(files.name):
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(
            files.model, options, providers=["CPUExecutionProvider"]
        )
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
    return tokenizer.compile(), session


@contextmanager
def _loading(name: str) -> Iterator[None]:
    # Both libraries report on their use unless these are set before they are imported.
    for variable in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
        os.environ.setdefault(variable, "1")
    try:
        yield
    except ImportError:
        raise InputError(
            'a text encoder needs the extra: pip install ".[encoder]" in a clone.'
        ) from None
    except Exception as error:  # The three libraries share no narrower class.
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise InputError(
            f"cannot load the encoder {name!r}, which needs tokenizer.json and model.onnx: {cause}"
        ) from None

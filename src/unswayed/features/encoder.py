"""A frozen, pretrained text encoder on ONNX Runtime. The encoder itself is trusted."""

import hashlib
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from unswayed.arrays import Floats
from unswayed.compute import blocks, in_threads
from unswayed.errors import InputError, Note
from unswayed.tables.table import Table

_MOST_TOKENS = 256
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")


@dataclass(frozen=True)
class Encoder:
    """Texts to unit vectors: the mean of a transformer's token embeddings.

    Each text is run alone, since padding a batch would let its neighbours change its rounding.
    """

    name: str
    revision: str | None
    digest: str | None

    def pinned(self) -> "Encoder":
        """The same, held to its files as they are now."""
        return Encoder(self.name, *locate(self.name, self.revision, self.digest)[-2:])

    def __call__(self, table: Table) -> Floats:
        """Of each row's cells of text, joined."""
        if self.digest is None:
            warnings.warn(
                f"This model has no digest of {self.name}, which may have changed; refit it.",
                Note,
                2,
            )
        texts = table.texts.to_pylist()
        return self.encode(
            [". ".join(texts[code] for code in row if code >= 0) for row in table.codes.tolist()]
        )

    def encode(self, texts: list[str]) -> Floats:
        tokenizer, session = _load(locate(self.name, self.revision, self.digest))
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

"""A frozen, pretrained text encoder on ONNX Runtime. The encoder itself is trusted."""

from functools import cache
from pathlib import Path
from typing import Any, Self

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
    """

    def __init__(self, name: str = "Xenova/all-MiniLM-L6-v2") -> None:
        self.name = name

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Floats:
        tokenizer, session = _load(str(self.name))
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


@cache
def _load(name: str) -> tuple[Any, Any]:
    try:
        import huggingface_hub
        import onnxruntime
        import tokenizers
    except ImportError:
        raise InputError(
            'a text encoder needs the extra: pip install ".[encoder]" in a clone.'
        ) from None
    try:
        wanted = ["tokenizer.json", *_MODEL_FILES]
        folder = Path(
            name
            if Path(name).is_dir()
            else huggingface_hub.snapshot_download(name, allow_patterns=wanted)
        )
        model = next(
            (folder / file for file in _MODEL_FILES if (folder / file).is_file()),
            folder / "model.onnx",
        )
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # These three libraries share no narrower class.
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise InputError(
            f"cannot load the encoder {name!r}, which needs tokenizer.json and model.onnx: {cause}"
        ) from None
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
    return tokenizer.compile(), session

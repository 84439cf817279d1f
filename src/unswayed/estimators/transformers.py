"""Fixed features as scikit-learn transformers. They learn nothing, so they are safe before any method."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from unswayed.arrays import Floats
from unswayed.features.encoder import Encoder
from unswayed.features.images import ImageVectors
from unswayed.tables.cells import MAX_CELL_LENGTH, as_objects, is_missing
from unswayed.tables.targets import one_column


class _Fixed(TransformerMixin, BaseEstimator):
    _kind = "text"

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Floats:
        """A float32 vector of unit length for each row."""
        return ImageVectors(self._kind)(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string, tags.input_tags.three_d_array = (
            self._kind == "text",
            self._kind != "text",
        )
        return tags


class ShapeFeatures(_Fixed):
    """For characters and silhouettes: 12 directions of edges on a 6 by 6 grid, ignoring colour.

    A figure on a plain background is first centred, set upright and brought to one size by its
    moments, and dark on light reads the same as light on dark.
    """

    _kind = "shapes"


class PhotoFeatures(_Fixed):
    """For photographs: edges and colours on a coarse grid, the same for an image and its mirror."""

    _kind = "photos"


class TextEncoder(_Fixed):
    """Texts to the mean of a pretrained transformer's token embeddings. The encoder is trusted.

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
        pinned = Encoder(str(self.name), self.revision, self.digest).pinned()
        self.revision_, self.digest_ = pinned.revision, pinned.digest
        return self

    def transform(self, X: Any) -> Floats:
        pinned = getattr(self, "revision_", self.revision), getattr(self, "digest_", self.digest)
        cells = as_objects(one_column(X, "X"))
        return Encoder(str(self.name), *pinned).encode(
            ["" if is_missing(cell) else str(cell)[:MAX_CELL_LENGTH] for cell in cells]
        )

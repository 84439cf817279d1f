"""What every description of a model can do."""

from abc import ABC, abstractmethod

from unswayed.learners.reuse import Reuse
from unswayed.models.base import Model
from unswayed.recipes.training import Training


class Recipe(ABC):
    """A frozen description of a model, checked when it is made."""

    @abstractmethod
    def fit(self, training: Training, reuse: Reuse) -> Model:
        """The whole model. Submodels that `reuse` has are not fitted again."""

    @property
    def moves_by_one(self) -> bool:
        """Whether one change moves a radius by at most one, so that a cascade can rely on it."""
        return False

"""Predictions with a proof of how many poisoned training rows cannot change them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unswayed.attacks.result import Attack as Attack
    from unswayed.attacks.targeted import attack as attack
    from unswayed.cluster.table import fit_on_cluster as fit_on_cluster
    from unswayed.errors import InputError as InputError
    from unswayed.exposure.auditing import audit as audit
    from unswayed.exposure.gaussian import optimal_gaussian_attack as optimal_gaussian_attack
    from unswayed.exposure.results import Audit as Audit
    from unswayed.features.encoder import TextEncoder as TextEncoder
    from unswayed.features.images import PhotoFeatures as PhotoFeatures
    from unswayed.features.images import ShapeFeatures as ShapeFeatures
    from unswayed.learners.kernel_ridge import KernelRidgeClassifier as KernelRidgeClassifier
    from unswayed.limits.confusion import find_confusion as find_confusion
    from unswayed.limits.diagnosis import Diagnosis as Diagnosis
    from unswayed.limits.diagnosis import diagnose as diagnose
    from unswayed.limits.occam import OccamClassifier as OccamClassifier
    from unswayed.limits.oracles import MaliciousOracles as MaliciousOracles
    from unswayed.limits.planning import Plan as Plan
    from unswayed.limits.planning import plan as plan
    from unswayed.limits.worlds.coded import make_hard_function as make_hard_function
    from unswayed.limits.worlds.coded import make_pseudorandom as make_pseudorandom
    from unswayed.limits.worlds.coded import make_trapdoor as make_trapdoor
    from unswayed.limits.worlds.gaussians import MostRobustClassifier as MostRobustClassifier
    from unswayed.limits.worlds.gaussians import make_learnable as make_learnable
    from unswayed.limits.worlds.gaussians import make_schmidt as make_schmidt
    from unswayed.limits.worlds.lipschitz import make_lipschitz as make_lipschitz
    from unswayed.limits.worlds.trial import run_worlds as run_worlds
    from unswayed.reliable.active import ActiveLearner as ActiveLearner
    from unswayed.reliable.alternations import AlternationsClassifier as AlternationsClassifier
    from unswayed.reliable.classifier import ReliableClassifier as ReliableClassifier
    from unswayed.reliable.conjunctions import Conjunctions as Conjunctions
    from unswayed.reliable.halfspaces.oracle import Halfspaces as Halfspaces
    from unswayed.reliable.margins import GlobalMarginClassifier as GlobalMarginClassifier
    from unswayed.reliable.margins import LocalMarginClassifier as LocalMarginClassifier
    from unswayed.reliable.oracle import Mistakes as Mistakes
    from unswayed.reliable.proofs import prove as prove
    from unswayed.reliable.results import Complexities as Complexities
    from unswayed.reliable.results import Correct as Correct
    from unswayed.reliable.rules import Rules as Rules
    from unswayed.reliable.segments import Intervals as Intervals
    from unswayed.reliable.segments import Stumps as Stumps
    from unswayed.reliable.segments import Thresholds as Thresholds
    from unswayed.reliable.shift import measure_shift as measure_shift
    from unswayed.reliable.verification import verify as verify
    from unswayed.report.audit_page import write_report as write_report
    from unswayed.report.region import plot_region as plot_region
    from unswayed.results import Certificate as Certificate
    from unswayed.results import Interval as Interval
    from unswayed.saving.models import load as load
    from unswayed.saving.models import save as save
    from unswayed.stable.cascade import CascadeClassifier as CascadeClassifier
    from unswayed.stable.certified import CertifiedClassifier as CertifiedClassifier
    from unswayed.stable.certified import CertifiedRegressor as CertifiedRegressor
    from unswayed.stable.neighbours import NeighborsClassifier as NeighborsClassifier
    from unswayed.stable.neighbours import NeighborsRegressor as NeighborsRegressor
    from unswayed.stable.outside import Partitioning as Partitioning
    from unswayed.stable.partition_classifier import PartitionClassifier as PartitionClassifier
    from unswayed.stable.partition_regressor import PartitionRegressor as PartitionRegressor
    from unswayed.stable.pipelines import certify as certify
    from unswayed.stable.tuning import Tuning as Tuning
    from unswayed.stable.tuning import tune as tune
    from unswayed.tables.schema import Schema as Schema
    from unswayed.threats import Trigger as Trigger

# Imported on first use, so that the command starts without loading scikit-learn.
_HOMES = {
    "ActiveLearner": "reliable.active",
    "AlternationsClassifier": "reliable.alternations",
    "Attack": "attacks.result",
    "Audit": "exposure.results",
    "CascadeClassifier": "stable.cascade",
    "Certificate": "results",
    "CertifiedClassifier": "stable.certified",
    "CertifiedRegressor": "stable.certified",
    "Complexities": "reliable.results",
    "Conjunctions": "reliable.conjunctions",
    "Correct": "reliable.results",
    "Diagnosis": "limits.diagnosis",
    "GlobalMarginClassifier": "reliable.margins",
    "Halfspaces": "reliable.halfspaces.oracle",
    "InputError": "errors",
    "Interval": "results",
    "Intervals": "reliable.segments",
    "KernelRidgeClassifier": "learners.kernel_ridge",
    "LocalMarginClassifier": "reliable.margins",
    "MaliciousOracles": "limits.oracles",
    "Mistakes": "reliable.oracle",
    "MostRobustClassifier": "limits.worlds.gaussians",
    "NeighborsClassifier": "stable.neighbours",
    "NeighborsRegressor": "stable.neighbours",
    "OccamClassifier": "limits.occam",
    "PartitionClassifier": "stable.partition_classifier",
    "PartitionRegressor": "stable.partition_regressor",
    "Partitioning": "stable.outside",
    "PhotoFeatures": "features.images",
    "Plan": "limits.planning",
    "ReliableClassifier": "reliable.classifier",
    "Rules": "reliable.rules",
    "Schema": "tables.schema",
    "ShapeFeatures": "features.images",
    "Stumps": "reliable.segments",
    "TextEncoder": "features.encoder",
    "Thresholds": "reliable.segments",
    "Trigger": "threats",
    "Tuning": "stable.tuning",
    "attack": "attacks.targeted",
    "audit": "exposure.auditing",
    "certify": "stable.pipelines",
    "diagnose": "limits.diagnosis",
    "find_confusion": "limits.confusion",
    "fit_on_cluster": "cluster.table",
    "load": "saving.models",
    "make_hard_function": "limits.worlds.coded",
    "make_learnable": "limits.worlds.gaussians",
    "make_lipschitz": "limits.worlds.lipschitz",
    "make_pseudorandom": "limits.worlds.coded",
    "make_schmidt": "limits.worlds.gaussians",
    "make_trapdoor": "limits.worlds.coded",
    "measure_shift": "reliable.shift",
    "optimal_gaussian_attack": "exposure.gaussian",
    "plan": "limits.planning",
    "plot_region": "report.region",
    "prove": "reliable.proofs",
    "run_worlds": "limits.worlds.trial",
    "save": "saving.models",
    "tune": "stable.tuning",
    "verify": "reliable.verification",
    "write_report": "report.audit_page",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'unswayed' has no attribute {name!r}")
    return getattr(import_module(f"unswayed.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

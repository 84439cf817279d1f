"""The data of format 1 as the data of format 2.

Format 1 is a list of objects, each a type's name and its attributes, which refer to one another.
"""

from collections import Counter
from typing import Any

import numpy as np

from unswayed.arrays import Array
from unswayed.saving.values import TYPES
from unswayed.tables.targets import commonest_type, storage_type
from unswayed.threats import Threat

Data = dict[str, Any]


def from_format_1(document: Data, arrays: list[Array]) -> Data:
    objects: list[Any] = []

    def resolved(value: Any) -> Any:
        if not isinstance(value, dict):
            return list(map(resolved, value)) if isinstance(value, list) else value
        ((tag, content),) = value.items()
        stores: dict[str, list[Any]] = {"object": objects, "array": arrays}
        return stores[tag][content] if tag in stores else TYPES[tag][2](resolved(content))

    for name, stored in document["objects"]:
        fields = {key: resolved(part) for key, part in stored.items()}
        if name in TYPES:
            objects.append(TYPES[name][2](fields.get("text", list(fields.values()))))
        else:
            objects.append({"is": name} | fields)
    old = resolved(document["model"])
    names = () if "views_" in old else ("n_features_in_", "feature_names_in_")
    return {
        "model": _predictor(old),
        "estimator": _form(old) | {"columns": {n: old[n] for n in names if n in old}},
    }


def _form(old: Any) -> Any:
    """An estimator's parameters are its attributes that neither start nor end with an underscore."""
    if isinstance(old, list | tuple):
        return type(old)(map(_form, old))
    if not (isinstance(old, dict) and "is" in old):
        return old
    if old["is"] == "Settings":
        return _settings(old)
    given = {key: _form(part) for key, part in old.items() if key != "is" and key.strip("_") == key}
    return {"kind": old["is"], "parameters": given}


def _settings(old: Data) -> Data:
    stages = [
        {key: stage[key] for key in ("method", "features", "threshold")} | stage["options"]
        for stage in old["stages"]
    ]
    trigger = old["trigger"] and {key: old["trigger"][key] for key in ("size", "norm")}
    own = {key: old[key] for key in ("features", "encoder", "n_coordinates")}
    return own | {
        "stages": stages,
        "schema": old["schema"] | {"labels": old["labels"]},
        "trigger": trigger,
    }


def _predictor(old: Data) -> Data:
    labels, counts, reader = old.get("labels_"), old.get("label_counts_"), None
    if "views_" in old:
        declared = {"decimal": ".", "date_order": None, "categories": ()} | old["settings_"][
            "schema"
        ]
        width = None if old["takes_images_"] else old["n_features_in_"]
        reader = {
            "is": "Reader",
            "schema": old["schema"] or {"is": "Schema"} | declared,
            "width": width,
            "layout": old["layout_"] | {"parts": (), "keyed": False, "edition": 1},
            "profile": None,
        }
    return {
        "model": _with_views(old["model_"], old["views_"]) if reader else _model(old),
        "threat": old["threat_"],
        "reader": reader,
        "labels": labels and labels | {"usual_type": _usual_type(old)},
        "label_counts": counts,
        "guess": float(old["typical_"] if counts is None else counts.argmax()),
        "caps": old.get("caps_", ()),
        "budget": old.get("budget"),
        "n_rows": old["n_rows_"] - old["n_skipped_"],
        "n_units": old["n_units_"],
        "n_skipped": old["n_skipped_"],
        "fingerprint": old["fingerprint_"],
    }


def _usual_type(old: Data) -> tuple[str, Data] | None:
    """It was not recorded. The labels' counts give it, but its cap only if they count spellings."""
    labels, threat, backers = old["labels_"], old["threat_"], Counter[str]()
    for label, count in zip(labels["values"].tolist(), old["label_counts_"].tolist(), strict=True):
        backers[storage_type(label)] += count
    if len(backers) < 2 or not labels["caps"]:
        return None
    name, cap = commonest_type(backers, Threat(threat["name"], threat["by_contributor"]))
    return name, vars(cap) | ({"radius": 0} if labels["merged"] or threat["by_contributor"] else {})


def _with_views(old: Data, views: Data) -> Data:
    """Format 1 kept every stage's features in one object, beside the model."""
    under = [views["under_graph"]]
    steps = [
        [] if name == "table" else [*under * (name == "spectral"), name] for name in views["names"]
    ]

    def through(names: list[str], model: Data) -> Data:
        if not names:
            return model
        name, scaled = names[0], views["scaled"] if names[0] == "scaled" else {}
        features = {"is": "TableVectors", "kind": name} | {
            key: scaled.get(key) for key in ("centre", "deviation", "rarity")
        }
        if name == "spectral":
            features = {key: views["embedding"][key] for key in ("is", "space", "coordinates")}
        elif name == "encoder":
            features = {
                "is": "Encoder",
                "name": views["settings"]["encoder"],
                "revision": None,
                "digest": None,
            }
        elif name in ("shapes", "photos"):
            features = {"is": "ImageVectors", "kind": name}
        return {"is": "Featured", "features": features, "model": through(names[1:], model)}

    if "safe_changes_" in old:
        model, *other = (
            through(steps[place], _model(own)) for place, own in old["models_"].items()
        )
        return {
            "is": "Switch",
            "model": model,
            "other": other[0] if other else None,
            "safe": old["safe_changes_"],
        }
    shared, model = (
        steps[0][:1] if all(own[:1] == steps[0][:1] for own in steps) else [],
        _model(old),
    )
    if "stages" not in model:
        return through(steps[0], model)
    stages = [
        through(own[len(shared) :], stage)
        for own, stage in zip(steps, model["stages"], strict=True)
    ]
    return through(shared, model | {"stages": stages})


def _model(old: Data) -> Data:
    if "estimators_" in old:
        thresholds = np.ravel(old["thresholds"]).tolist()
        return {
            "is": "Cascade",
            "stages": list(map(_model, old["estimators_"])),
            "thresholds": thresholds,
        }
    rivals = {
        "n_labels": len(old["labels_"]["values"]) if "labels_" in old else 0,
        "open_labels": old.get("open_labels_", False),
    }
    if "space_" in old:
        size, by_class = (
            old["n_neighbors"] or old.get("n_per_class") or 5,
            old.get("n_per_class") is not None,
        )
        rows = {"space": old["space_"], "targets": old["targets_"], "threat": old["threat_"]}
        return (
            {"is": "Neighbours", "size": size, "by_class": by_class, "radius": old["radius"]}
            | rows
            | rivals
        )
    voters, costs = _voters(old["voters_"]), old.get("costs_")
    if costs and costs["is"] == "LeftOut":
        costs = costs | {"refits": _voters(costs["refits"])}
    elif costs:
        costs = {"is": "SelfCertified", "steps": costs["steps"]}
        # These overstated: in a full partition a change is a rewrite. Neighbours can be told so.
        for nested in voters["models"].values() if old["max_rows"] else ():
            inner = nested["predictor"]["model"]
            inner |= {"threat": inner["threat"] | {"name": "rewrite"}} if "space" in inner else {}
            costs = costs if "space" in inner else None
    own = {key: old[key] for key in ("seed", "trigger")} | {
        "runoff": old.get("aggregation") == "runoff"
    }
    return (
        {
            "is": "Partitions",
            "ensemble": old["ensemble_"],
            "voters": voters,
            "polled": None,
            "costs": costs,
        }
        | own
        | rivals
    )


def _voters(old: Data) -> Data:
    if old["is"] == "ScoredVoters":
        return {key: part for key, part in old.items() if key != "slot_starts"}
    own, classes = old["labels"], old["labels"][0] is not None
    return {
        "is": "GeneralVoters",
        "models": {number: _submodel(model) for number, model in old["models"].items()},
        "keys": old["keys"],
        "labels": np.concatenate(own) if classes else None,
        "label_starts": np.cumsum([0, *map(len, own)]) if classes else None,
    }


def _submodel(old: Data) -> Data:
    if "coef_" in old:
        return {
            "is": "Logistic",
            "weights": old["coef_"],
            "intercepts": old["intercept_"],
            "classes": old["classes_"],
        }
    return old if old["is"] == "Trees" else {"is": "Nested", "predictor": _predictor(old)}

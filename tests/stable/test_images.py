from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage
from sklearn.datasets import load_digits, load_sample_image
from sklearn.pipeline import make_pipeline

from unswayed import (
    CertifiedClassifier,
    CertifiedRegressor,
    InputError,
    NeighborsClassifier,
    PhotoFeatures,
    ShapeFeatures,
    attack,
)

DIGITS = load_digits()
IMAGES, LABELS = (DIGITS.images * 15).astype(np.uint8), DIGITS.target
X, y, QUERIES, TRUTH = IMAGES[:900], LABELS[:900], IMAGES[900:1000], LABELS[900:1000]


@pytest.mark.parametrize("features", [ShapeFeatures(), PhotoFeatures()])
@pytest.mark.parametrize("shape", [(1, 1), (5, 70), (40, 33, 3), (9, 9, 4)])
def test_any_size_gives_unit_vectors_that_no_other_image_affects(features, shape):
    images = np.random.default_rng(0).uniform(size=(9, *shape))
    hostile = np.stack(
        [np.full(shape, np.nan), images[0] * 1e300, np.zeros(shape), -images[1] * np.inf]
    )
    together = features.transform(np.concatenate([hostile, images]))
    assert np.isfinite(together).all()
    assert np.array_equal(
        together[4:], np.vstack([features.transform(one[None]) for one in images])
    )
    assert shape == (1, 1) or np.allclose(np.linalg.norm(together[4:], axis=1), 1)


def test_a_figure_reads_the_same_when_moved_shrunk_or_inverted():
    figure = ndimage.zoom(IMAGES[3].astype(float), 4, order=1)
    moved, small = np.pad(figure, ((4, 12), (14, 2))), np.pad(figure, 16)
    views = [np.pad(figure, 8), moved, small, 255 - np.pad(figure, 8), np.pad(np.rot90(figure), 8)]
    vectors = np.vstack([ShapeFeatures().transform(view[None]) for view in views])
    assert (vectors[1:4] @ vectors[0] > 0.95).all()
    assert vectors[4] @ vectors[0] < 0.6


def test_a_photo_reads_as_its_mirror_does():
    photo = load_sample_image("flower.jpg")
    vectors = PhotoFeatures().transform([photo, photo[:, ::-1], photo[::-1]])
    assert vectors[0] @ vectors[1] > 0.9999 > 0.9 > vectors[0] @ vectors[2]


def test_features_work_in_a_pipeline():
    assert (
        make_pipeline(ShapeFeatures(), NeighborsClassifier(5)).fit(X, y).score(QUERIES, TRUTH) > 0.9
    )


@pytest.mark.parametrize(
    ("threat", "budget", "colour"),
    [("add_remove", 8, False), ("remove", 8, False), ("relabel", 25, False), ("rewrite", 3, True)],
)
def test_the_default_is_accurate_and_keeps_its_promise(threat, budget, colour):
    rng = np.random.default_rng(0)
    train, queries = (np.stack([one] * 3, axis=3) if colour else one for one in (X, QUERIES))
    model = CertifiedClassifier(budget, threat=threat)
    result = model.fit(train, y).certify(queries)
    certified = result.radius >= budget
    assert (result.prediction == TRUTH).mean() > 0.75
    assert certified.mean() > 0.3
    weakest = np.flatnonzero(certified)[result.radius[certified].argmin()]
    nearest = np.argsort(((train - 1.0 * queries[weakest]) ** 2).reshape(len(y), -1).sum(axis=1))
    images, labels, kept = train.copy(), y.copy(), np.arange(len(y))
    if threat == "add_remove":
        images = np.concatenate([train, queries[[weakest] * budget]])
        labels, kept = np.append(y, [77] * budget), np.arange(len(y) + budget)
    elif threat == "remove":
        kept = nearest[budget:]
    else:
        labels[nearest[:budget]] = (result.prediction[weakest] + 1) % 10
    kept = rng.permutation(kept)
    assert (model.fit(images[kept], labels[kept]).predict(queries) == result.prediction)[
        certified
    ].all()


def test_under_relabel_the_embedding_ignores_labels_and_row_order():
    def embedding(images, labels):
        model = CertifiedClassifier(25, threat="relabel").fit(images, labels)
        return model.model_.leaves(model.model_.read(QUERIES))[0][1]

    order = np.random.default_rng(0).permutation(len(y))
    scrambled = np.where(np.arange(len(y)) % 3, y, None)
    assert embedding(X, y).shape[1] == 12
    assert np.array_equal(embedding(X, y), embedding(X[order], scrambled))


@pytest.mark.parametrize("features", ["spectral", "scaled"])
def test_learned_features_are_refused_unless_only_labels_are_suspect(features):
    model = CertifiedClassifier(3, settings={"method": "neighbors", "features": features})
    rows = X.reshape(len(X), -1)
    with pytest.raises(InputError, match="relabel"):
        model.fit(rows, y)
    with pytest.raises(InputError, match="relabel"):
        model.set_params(threat="relabel").fit(rows, y, groups=np.arange(len(y)))
    assert model.fit(rows, y).score(QUERIES.reshape(100, -1), TRUTH) > 0.8


def test_images_can_be_regressed_and_attacked():
    assert CertifiedRegressor(2).fit(X, y == 0).score(QUERIES, TRUTH == 0) > 0.5
    found = attack(CertifiedClassifier(5), X, y, QUERIES[:1])
    assert found.radius < found.changes <= found.radius + 4


def test_a_folder_of_images(run):
    for folder, images, labels in ("train", X[:400], y), ("new", QUERIES[:20], TRUTH):
        for number, (image, label) in enumerate(zip(images, labels, strict=False)):
            Path(folder, f"digit {label}").mkdir(parents=True, exist_ok=True)
            picture = Image.fromarray(image).resize(
                (20 + number % 9, 30), Image.Resampling.BILINEAR
            )
            picture.save(
                Path(folder, f"digit {label}", f"{number}.{'PNG' if number % 2 else 'jpg'}")
            )
        Path(folder, "digit 0", "broken.png").write_text("not an image")
        Path(folder, "notes.txt").write_text("")
    summary = run("classify train new --budget 2 --json --out out.csv").json
    out = pd.read_csv("out.csv")
    assert (summary["training_rows"], summary["skipped_malformed"]) == (400, 1)
    assert (
        summary["accuracy"] == (out.prediction == out.file.str.split("/").str[0]).sum() / 20 > 0.7
    )
    assert out.prediction.isna().tolist() == out.file.str.endswith("broken.png").tolist()


def test_a_list_of_images_is_images_and_one_colour_image_is_not_many():
    model = CertifiedClassifier().fit(list(X), y)
    assert np.array_equal(model.predict(list(QUERIES)), model.fit(X, y).predict(QUERIES))
    with pytest.raises(InputError, match="one colour image"):
        model.predict(np.zeros((8, 8, 3)))


def test_deep_grey_images_behind_a_link_get_the_default_for_shapes(run):
    for number, (image, label) in enumerate(zip(X[:300], y, strict=False)):
        Path("store", str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image / np.float32(255)).save(f"store/{label}/{number}.tiff")
    Path("train").mkdir()
    for folder in Path("store").iterdir():
        Path("train", folder.name).symlink_to(folder.resolve())
    summary = run("classify train train --budget 3 --json").json
    assert (summary["training_rows"], "nearest" in summary["method"]) == (300, True)
    assert summary["certified_accuracy"] > 0.8


@pytest.mark.parametrize("odd", [np.zeros(8), [0] * 8, np.zeros((8, 9))])
def test_one_odd_item_cannot_turn_a_list_of_images_into_a_table(odd):
    with pytest.raises(InputError, match="one size"):
        CertifiedClassifier(2).fit([*X[:50], odd], y[:51])

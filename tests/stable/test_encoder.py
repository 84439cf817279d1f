"""These download a small model from huggingface.co, and are skipped offline except in CI."""

import os
import shutil

import numpy as np
import pytest

from unswayed import CertifiedClassifier, InputError, TextEncoder, load, save
from unswayed.features import encoder as encoders
from unswayed.features.encoder import locate

NAME = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def encoder():
    try:
        TextEncoder(NAME).transform(["hello"])
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    return TextEncoder(NAME)


def test_meaning_is_near_and_other_texts_change_no_bit(encoder):
    texts = ["a cheap car", "an inexpensive automobile", "boiled rice", None, "word " * 9000]
    vectors = encoder.transform(texts)
    assert vectors[0] @ vectors[1] > 0.6 > 0.3 > vectors[0] @ vectors[2]
    assert np.array_equal(vectors[:1], encoder.transform(texts[:1]))


def test_a_folder_serves_as_well_as_a_name(encoder):
    from huggingface_hub import snapshot_download

    folder = snapshot_download(NAME, allow_patterns=["tokenizer.json", "onnx/model.onnx"])
    assert np.array_equal(TextEncoder(folder).transform(["hi"]), encoder.transform(["hi"]))


def test_the_default_model_generalises_to_unseen_words_and_says_what_it_trusts(encoder):
    animals, foods = (
        ["dog", "cat", "horse", "cow", "sheep", "wolf"],
        ["bread", "soup", "rice", "pasta", "cake", "pie"],
    )
    texts = [f"{start} {word}" for word in animals + foods for start in ("a", "the", "my", "some")]
    with pytest.warns(UserWarning, match="is trusted"):
        model = CertifiedClassifier(1, settings={"encoder": NAME}).fit(
            texts, ["animal"] * 24 + ["food"] * 24
        )
    assert model.predict(["tiger", "noodles"]).tolist() == ["animal", "food"]


def test_a_folder_without_a_model_gets_one_line(tmp_path):
    with pytest.raises(InputError, match="cannot load the encoder"):
        TextEncoder(str(tmp_path)).transform(["hello"])


def test_a_model_refuses_an_encoder_that_has_changed(encoder, tmp_path):
    files = locate(NAME)
    shutil.copy(files.tokenizer, tmp_path)
    (tmp_path / "model.onnx").symlink_to(files.model)
    texts, labels = ["good", "bad"] * 9, [0, 1] * 9
    with pytest.warns(UserWarning, match="is trusted"):
        save(
            CertifiedClassifier(settings={"encoder": str(tmp_path)}).fit(texts, labels),
            tmp_path / "m",
        )
    fitted = TextEncoder(str(tmp_path)).fit(texts)
    assert load(tmp_path / "m").predict(texts).tolist() == labels
    (tmp_path / "tokenizer.json").write_bytes(
        files.tokenizer.read_bytes().replace(b'"good"', b'"gxd"')
    )
    for use in load(tmp_path / "m").predict, fitted.transform:
        with pytest.raises(InputError, match="not the one"):
            use(texts)


def test_a_model_asks_the_hub_for_the_revision_that_it_was_fitted_with(encoder, monkeypatch):
    fitted, asked, download = TextEncoder(NAME).fit([]), [], encoders._download
    monkeypatch.setattr(
        encoders, "_download", lambda *which: asked.append(which) or download(NAME, None)
    )
    fitted.transform(["hi"])
    assert asked == [(NAME, fitted.revision_)]
    assert (len(fitted.revision_), os.environ["ORT_DISABLE_TELEMETRY"]) == (40, "1")

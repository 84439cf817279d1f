"""Made-up tables of any size, on which nothing was tuned."""

import numpy as np
import pandas as pd


def mixed(n_rows, seed=0):
    """20 columns of numbers, counts, categories, dates and flags, with gaps; a label and a price."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n_rows, 10))
    columns = {f"x{k}": latent[:, k].round(4) for k in range(8)}
    columns["x7"] = np.where(rng.random(n_rows) < 0.1, np.nan, columns["x7"])
    columns |= {f"count{k}": rng.poisson(3 + 5 * k, n_rows) for k in range(3)}
    columns["amount"] = np.exp(latent[:, 8] + 3).round(2)
    score = (
        latent[:, :4] @ [1, -0.7, 0.5, 0.3] + 0.5 * latent[:, 4] * latent[:, 5] + 0.4 * latent[:, 8]
    )
    for k, size in enumerate((3, 5, 12, 40, 200, 5_000)):
        codes = rng.zipf(1.4, n_rows) % size
        columns[f"kind{k}"] = np.array([f"k{k}-{code}" for code in range(size)], object)[codes]
        score += np.random.default_rng(k).normal(size=size)[codes] * 0.4
    columns["day"] = np.datetime64("2024-01-01") + rng.integers(0, 900, n_rows).astype("m8[D]")
    columns["flag"] = latent[:, 9] > 0.5
    score += 0.4 * rng.normal(size=n_rows)
    label = np.where(score > np.median(score), "keep", "drop")
    return pd.DataFrame(columns).assign(label=label, price=np.exp(5 + score / 5).round(2))


def messages(n_rows, seed=0):
    """Texts of about 25 words from a Zipf vocabulary, which the two labels rank differently."""
    rng, words = (
        np.random.default_rng(seed),
        np.random.default_rng(0).integers(97, 123, (5_000, 6), np.uint8),
    )
    words, y = words.view("S6").ravel().astype(str), rng.integers(0, 2, n_rows)
    ranks = rng.zipf(1.3, (n_rows, 25)) % 5_000
    ranks = np.where(rng.random(ranks.shape) < 0.25, (ranks + 2_500 * y[:, None]) % 5_000, ranks)
    return pd.DataFrame(
        {"text": list(map(" ".join, words[ranks])), "label": np.where(y, "drop", "keep")}
    )


def points(n_rows, seed=0):
    """Five numbers, labelled by a halfspace."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 5)).round(5)
    return (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(label=np.where(X @ [1, -2, 1, 0.5, 3] > 0.3, "keep", "drop"))
    )


def pictures(n_rows, seed=0):
    """Noisy 28 by 28 stripes, at one of five angles."""
    rng = np.random.default_rng(seed)
    y, (down, across) = rng.integers(0, 5, n_rows), np.indices((28, 28))
    angles, phases = y[:, None, None] * np.pi / 5, rng.random((n_rows, 1, 1)) * 7
    waves = np.sin((down * np.cos(angles) + across * np.sin(angles)) / 2 + phases)
    return (np.clip(waves + rng.normal(size=waves.shape), -2, 2) * 63 + 127).astype(np.uint8), y

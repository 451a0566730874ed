"""The data of the paper's Tables 1 and 2, split as the paper describes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_svmlight_file, load_svmlight_files

from benchmarks.common import data_folder


@dataclass(frozen=True)
class Data:
    """`Y` has a 0/1 column for each two-class task, and `training` marks the training rows."""

    X: Any
    Y: np.ndarray
    training: np.ndarray

    def positives(self) -> np.ndarray:
        """For each task, the positives on whichever side of the split has fewer."""
        return np.minimum(self.Y[self.training].sum(0), self.Y[~self.training].sum(0))


def reuters(seed: int) -> Data:
    files = [_path(f"reuters_{side}.svm.gz") for side in ("train", "test")]
    X, y, X_test, y_test = load_svmlight_files(files, zero_based=False)
    topics = np.append(y, y_test)
    X = sparse.vstack([X, X_test], format="csr")
    return Data(X, _each_against_rest(topics), np.arange(len(topics)) < len(y))


def letters(seed: int) -> Data:
    table = pd.read_csv(_path("letters.csv.gz"))
    Y = _each_against_rest(table.pop("letter"))
    return Data(table.to_numpy(float), Y, np.arange(len(Y)) < 16_000)


def scene(seed: int) -> Data:
    table = pd.read_csv(_path("scene.csv.gz"))
    training, values = (table.pop("split") == "train").to_numpy(), table.to_numpy(float)
    X, Y = values[:, :-6], values[:, -6:].astype(int)
    single = Y.sum(1) == 1
    return Data(X[single], Y[single], training[single])


def web_page(seed: int) -> Data:
    X, y = load_svmlight_file(_path("webpage.svm.gz"))
    return _at_random(X, y > 0, 6956, seed)


def image(seed: int) -> Data:
    table = pd.read_csv(_path("image_segmentation.csv.gz"))
    Y = _each_against_rest(table.pop("class"))
    return _at_random(table.to_numpy(float), Y, 1300, seed)


def breast_cancer(seed: int) -> Data:
    table = pd.read_csv(_path("breast_cancer.csv.gz"), na_values="?").drop(columns="id").dropna()
    malignant = table.pop("class") == 4
    return _at_random(table.to_numpy(float), malignant, 463, seed)


def spambase(seed: int) -> Data:
    table = pd.read_csv(_path("spambase.csv.gz"))
    spam = table.pop("type") == "spam"
    return _at_random(table.to_numpy(float), spam, 3071, seed)


LOADERS: dict[str, Callable[[int], Data]] = {
    "Reuters": reuters,
    "Letters": letters,
    "Scene": scene,
    "Web page": web_page,
    "Image": image,
    "Breast cancer": breast_cancer,
    "Spambase": spambase,
}
"""Each takes a seed, which matters only where the paper's split is a random one."""


def _path(name: str) -> str:
    return str(data_folder() / "paper" / name)


def _each_against_rest(labels: Any) -> np.ndarray:
    return pd.get_dummies(labels).to_numpy(int)


def _at_random(X: Any, Y: Any, training_rows: int, seed: int) -> Data:
    order = np.random.default_rng(seed).permutation(len(Y))
    return Data(X, np.asarray(Y, dtype=int).reshape(len(Y), -1), order < training_rows)

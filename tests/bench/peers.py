"""The other tools and the plain baselines, each with its default settings."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab import Datalab
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from cleanvision import Imagelab
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from bench.opinion import SHOT_WORDS, Opinion, joined

DATALAB_WORDS = {"label": "mislabelled", "outlier": "off-topic", "near_duplicate": "copy"}
CLEANVISION_WORDS = {
    "blurry": "blurry",
    "dark": "dark",
    "light": "overexposed",
    "low_information": "blank",
    "odd_size": "tiny",
    "odd_aspect_ratio": "odd-shape",
    "grayscale": "grey",
    "exact_duplicates": "copy",
    "near_duplicates": "copy",
}


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """The tools print their progress among the tables."""
    sink = io.StringIO()
    with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink), warnings.catch_warnings(action="ignore"):
        yield


def words_in(issues: Any, words: dict[str, str]) -> list[set[str]]:
    """From a table with a column is_KIND_issue for each kind."""
    return [{word for kind, word in words.items() if row[f"is_{kind}_issue"]} for row in issues.to_dict("records")]


def datalab(features: np.ndarray, labels: np.ndarray, labels_only: bool = False) -> Opinion:
    with quietly():
        lab = Datalab({"label": labels}, label_name="label")
        lab.find_issues(
            features=features, issue_types={kind: {} for kind in (["label"] if labels_only else DATALAB_WORDS)}
        )
    issues = lab.get_issues()
    opinion = Opinion(label_doubt=1 - issues["label_score"].to_numpy(), relabelled=issues["is_label_issue"].to_numpy())
    if not labels_only:
        opinion.findings, opinion.looks_for = words_in(issues, DATALAB_WORDS), {"off-topic"}
        opinion.copies = [set(others) for others in lab.get_issues("near_duplicate")["near_duplicate_sets"]]
        opinion.oddness = 1 - issues["outlier_score"].to_numpy()
    return opinion


def cleanvision(files: list[Path]) -> Opinion:
    names = [str(file) for file in files]
    with quietly():
        lab = Imagelab(filepaths=names, verbose=False)
        lab.find_issues(n_jobs=1, verbose=False)
    places = {name: place for place, name in enumerate(names)}
    sets = [*lab.info["exact_duplicates"]["sets"], *lab.info["near_duplicates"]["sets"]]
    return Opinion(
        findings=words_in(lab.issues.loc[names], CLEANVISION_WORDS),
        looks_for=SHOT_WORDS,
        copies=joined([[places[name] for name in members] for members in sets], len(names)),
    )


def neighbours(features: np.ndarray) -> Opinion:
    """The mean cosine distance to the 10 nearest of all the images."""
    distances, _ = NearestNeighbors(n_neighbors=10, metric="cosine").fit(features).kneighbors()
    return Opinion(oddness=distances.mean(axis=1))


def fit_logistic(rows: np.ndarray, labels: np.ndarray) -> Any:
    """For rows of unit length. Cross-validation chooses the penalty."""
    search = GridSearchCV(LogisticRegression(max_iter=300), {"C": np.logspace(0, 3, 4)}, scoring="neg_log_loss", cv=3)
    with quietly():
        return search.fit(rows, labels).best_estimator_


def logistic_classes(features: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return np.asarray(fit_logistic(normalize(features), labels).predict(normalize(queries)))


def confident_learning(features: np.ndarray, labels: np.ndarray) -> Opinion:
    """cleanlab's find_label_issues, on the held-out predictions of a logistic regression."""
    rows = normalize(features)
    with quietly():
        chances = cross_val_predict(fit_logistic(rows, labels), rows, labels, method="predict_proba")
        return Opinion(
            label_doubt=1 - get_label_quality_scores(labels, chances),
            relabelled=find_label_issues(labels, chances, n_jobs=1),
        )

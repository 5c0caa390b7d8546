"""A linear classifier on fixed features: logistic regression, with its penalty chosen by cross-validation."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

PENALTIES = np.logspace(-2, -6, 9)  # on the weights' squares, for rows of unit length; the strongest first
FOLDS = 5


def with_bias(features: np.ndarray) -> np.ndarray:
    rows = features / np.linalg.norm(features, axis=1, keepdims=True)
    return np.hstack([rows, np.ones((len(rows), 1))], dtype=np.float32)


def fit(rows: np.ndarray, labels: np.ndarray, penalty: float, start: np.ndarray) -> np.ndarray:
    """The weights, with a column for each class. Their last row is the bias, which bears no penalty."""
    targets = np.eye(start.shape[1], dtype=np.float32)[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(start.shape)
        logs = log_softmax(rows @ weights.astype(np.float32), axis=1)
        slope = (rows.T @ (np.exp(logs) - targets) / len(rows)).astype(float)
        slope[:-1] += penalty * weights[:-1]
        value = -(logs * targets).sum(dtype=float) / len(rows) + penalty / 2 * (weights[:-1] ** 2).sum()
        return value, slope.ravel()

    found = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 300, "ftol": 1e-7})
    return np.asarray(found.x).reshape(start.shape)


def guesses(features: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The queries' classes, with a row for each of the penalties."""
    classes, numbers = np.unique(labels, return_inverse=True)
    rows, asked = with_bias(features), with_bias(queries)
    weights, found = np.zeros((rows.shape[1], len(classes))), []
    for penalty in PENALTIES:
        weights = fit(rows, numbers, penalty, weights)
        found.append(classes[(asked @ weights).argmax(axis=1)])
    return np.array(found)


def chosen_penalty(features: np.ndarray, labels: np.ndarray) -> int:
    """Its place among the penalties. It sees only the labels that it is given, right or wrong."""
    folds = np.random.default_rng(0).permutation(len(labels)) % FOLDS
    held_out = [folds == fold for fold in range(FOLDS)]
    hits = [(guesses(features[~at], labels[~at], features[at]) == labels[at]).sum(axis=1) for at in held_out]
    return int(np.sum(hits, axis=0).argmax())


def accuracy(features: np.ndarray, labels: np.ndarray, test_features: np.ndarray, test_labels: np.ndarray) -> float:
    return float((guesses(features, labels, test_features)[chosen_penalty(features, labels)] == test_labels).mean())

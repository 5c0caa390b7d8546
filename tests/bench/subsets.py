"""Trains classifiers on what each strategy of `hackctl select` chooses, and tests them."""

from collections.abc import Callable
from itertools import product
from statistics import mean

import torch
from hack_daemon.prove.reference.encoders import lenet5
from planted import Split
from torch import nn

from bench import whole
from bench.datasets import Dataset
from bench.service import Service
from bench.table import Table

STRATEGIES = ["random", "balanced", "typical", "atypical"]
SEEDS_BY_FRACTION = {0.1: 3, 0.3: 1, 0.5: 1}
EPOCHS = 10
BATCH = 64
CLASSIFIERS: dict[str, Callable[[], nn.Module]] = {
    "LeNet": lambda: nn.Sequential(lenet5(), nn.Linear(84, 10)),
    "MLP": lambda: nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, 256), nn.ReLU(), nn.Linear(256, 10)),
}


def accuracy(classifier: str, train: Split, test: Split, seed: int) -> float:
    """In percent. The rate falls to nothing, so that the last few batches do not decide the figure."""
    torch.manual_seed(seed)
    network, (images, labels) = CLASSIFIERS[classifier](), train
    batches = [batch for _ in range(EPOCHS) for batch in torch.split(torch.randperm(len(labels)), BATCH)]
    optimiser = torch.optim.Adam(network.parameters(), 0.003)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, len(batches))
    for batch in batches:
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(network(images[batch]), labels[batch]))
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        guesses = torch.cat([network(part).argmax(1) for part in torch.split(test[0], 1000)])
    return 100 * float((guesses == test[1]).float().mean())


def choose(service: Service, dataset: Dataset, fraction: float, strategy: str, seed: int) -> list[int]:
    rows = service.rows("select", dataset.name, "--fraction", fraction, "--strategy", strategy, "--seed", seed)
    return [int(row["path"]) for row in rows]


def run(service: Service, datasets: list[Dataset]) -> None:
    table = Table("Test accuracy from a subset, in percent", ["data set", "share", "classifier", *STRATEGIES])
    for dataset in datasets:
        whole.train(service, dataset)
        (images, labels), test = dataset.split("train"), dataset.split("test")
        for (fraction, seeds), classifier in product(SEEDS_BY_FRACTION.items(), CLASSIFIERS):
            row: dict[str, object] = {"data set": dataset.name, "share": f"{fraction:.0%}", "classifier": classifier}
            for strategy in STRATEGIES:
                subsets = [choose(service, dataset, fraction, strategy, seed) for seed in range(seeds)]
                runs = [accuracy(classifier, (images[at], labels[at]), test, seed) for seed, at in enumerate(subsets)]
                row[strategy] = f"{mean(runs):.2f}"
            table.add(row)

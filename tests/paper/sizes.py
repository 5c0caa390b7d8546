"""How large the experiments are."""

from dataclasses import dataclass

ALL = 10**9
OWN = 0  # the recipe's own setting


@dataclass(frozen=True, kw_only=True)
class Size:
    name: str
    # Epochs and batch size, by recipe.
    lenet: dict[str, tuple[int, int]]
    resnet20: dict[str, tuple[int, int]]

    particles: int
    one_class: int  # digits that are congealed together
    replaced: tuple[int, ...]
    seeds: int  # of the run with the most replaced
    planted: int  # the class's own images; the other groups are in proportion
    planted_classes: int

    digits: int  # of the training set, that are ranked and trained on
    classifier_batch: int
    classifier_seeds: int
    shares: tuple[int, ...]  # percent
    drops: tuple[int, ...]  # percent

    photo_split: str
    photos: int
    photo_classes: int
    backbone_side: int
    spoiled: int
    unlabelled: int  # test images

    def reductions(self) -> str:
        """In the training, that is: each table says how many images it had."""
        changed = [
            f"{epochs} epochs in batches of {batch_size} for {recipe} with {encoder}"
            for encoder, schedules in {"lenet": self.lenet, "resnet20": self.resnet20}.items()
            for recipe, (epochs, batch_size) in schedules.items()
            if epochs != OWN
        ]
        return f"Reduced: {'; '.join(changed)}." if changed else "Each recipe has its own settings."


FULL = Size(
    name="full",
    lenet={"anchored": (OWN, OWN), "paper": (OWN, OWN)},
    resnet20={"anchored": (OWN, OWN), "paper": (OWN, OWN)},
    particles=6000,
    one_class=ALL,
    replaced=(100, 200, 300, 400, 500),
    seeds=5,
    planted=3000,
    planted_classes=2,
    digits=ALL,
    classifier_batch=64,
    classifier_seeds=3,
    shares=(10, 30, 50),
    drops=(1, 5),
    photo_split="train",
    photos=ALL,
    photo_classes=4,
    backbone_side=224,
    spoiled=512,
    unlabelled=10_000,
)

# A smaller batch keeps up the number of steps.
QUICK = Size(
    name="quick",
    lenet={"anchored": (OWN, OWN), "paper": (40, 128)},
    resnet20={"anchored": (10, 32), "paper": (20, 32)},
    particles=2000,
    one_class=1500,
    replaced=(100, 300, 500),
    seeds=5,
    planted=1000,
    planted_classes=1,
    digits=8000,
    classifier_batch=16,
    classifier_seeds=3,
    shares=(10, 30),
    drops=(1,),
    photo_split="test",
    photos=2500,
    photo_classes=1,
    backbone_side=224,
    spoiled=128,
    unlabelled=5000,
)

TINY = Size(
    name="tiny",
    lenet={"anchored": (10, 32), "paper": (2, 32)},
    resnet20={"anchored": (1, 16), "paper": (1, 16)},
    particles=200,
    one_class=150,
    replaced=(30,),
    seeds=1,
    planted=150,
    planted_classes=1,
    digits=400,
    classifier_batch=8,
    classifier_seeds=1,
    shares=(30,),
    drops=(5,),
    photo_split="test",
    photos=100,
    photo_classes=1,
    backbone_side=28,
    spoiled=8,
    unlabelled=400,
)

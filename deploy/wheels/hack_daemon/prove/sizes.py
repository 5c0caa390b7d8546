"""How much work each part does."""

from dataclasses import dataclass

from hack import TrainingOptions


@dataclass(frozen=True, kw_only=True)
class Sizes:
    # The checks
    class_images: int  # in each of two classes of drawings or embeddings
    class_photos: int  # in each of two classes of photos, which the CPU must get through too
    resnet_images: int
    resnet_side: int
    paper_lenet: TrainingOptions  # with its defaults, that recipe takes too few steps to spread so small a class
    backbone_side: int
    resume_epochs: int  # at first; it is raised if the job ends too soon to be killed

    # The timings
    timed_classes: int
    timed_class_images: int
    baseline_classes: int  # PyTorch trains only these, and its time is scaled up
    photos_for_each_core: int
    most_photos: int
    baseline_photos: int
    single_scores: int
    batch_scores: int


FULL = Sizes(
    class_images=1500,
    class_photos=48,
    resnet_images=64,
    resnet_side=32,
    paper_lenet={"batch_size": 256},
    backbone_side=224,
    resume_epochs=1000,
    timed_classes=10,
    timed_class_images=6000,
    baseline_classes=2,
    photos_for_each_core=1250,
    most_photos=20_000,
    baseline_photos=8192,
    single_scores=200,
    batch_scores=20,
)
SMALL = Sizes(
    class_images=48,
    class_photos=24,
    resnet_images=16,
    resnet_side=16,
    paper_lenet={"batch_size": 25, "epochs": 150},
    backbone_side=28,
    resume_epochs=400,
    timed_classes=2,
    timed_class_images=48,
    baseline_classes=1,
    photos_for_each_core=40,
    most_photos=40,
    baseline_photos=40,
    single_scores=5,
    batch_scores=1,
)

"""The features that the daemon makes of a file, against the publishers' own implementations."""

import unittest
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from bench import service


def pictures(side):
    random = np.random.default_rng(0)
    return [
        Image.fromarray(random.integers(0, 256, (knots, knots, 3), np.uint8)).resize((side, side))
        for knots in (3, 9, 40)
    ]


def published_dinov2(images):
    processor = AutoImageProcessor.from_pretrained("facebook/dinov2-small", do_resize=False, do_center_crop=False)
    return AutoModel.from_pretrained("facebook/dinov2-small")(**processor(images, return_tensors="pt")).pooler_output


def published_resnet18(images):
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    config = timm.data.resolve_model_data_config(model) | {"input_size": (3, *images[0].size), "crop_pct": 1.0}
    return model(torch.stack([timm.data.create_transform(**config)(image) for image in images]))


class Backbones(unittest.TestCase):
    def check(self, encoder, side, published, precision="float32", tolerance=1e-4):
        images = pictures(side)
        with service.running("cpu") as daemon:
            paths = [daemon.scratch / "set" / f"{index}.png" for index in range(len(images))]
            paths[0].parent.mkdir()
            for image, path in zip(images, paths, strict=True):
                image.save(path)
            daemon.run("dataset", "submit", paths[0].parent)
            flags = ["--encoder", encoder, "--size", side, "--precision", precision]
            daemon.run("train", "set", *flags, "--recipe", "paper", "--epochs", 1)
            ours = daemon.features("set", [path.name for path in paths])
        with torch.inference_mode():
            theirs = torch.nn.functional.normalize(published(images)).numpy()
        cosines = ours @ theirs.T
        np.testing.assert_allclose(cosines.diagonal(), 1, atol=tolerance)
        self.assertLess(cosines[~np.eye(len(images), dtype=bool)].max(), 0.99)

    def test_dinov2_small(self):
        self.check("dinov2-small", 112, published_dinov2)

    def test_dinov2_small_at_the_publishers_size(self):
        self.check("dinov2-small", 224, published_dinov2)

    def test_dinov2_small_in_integers(self):
        self.check("dinov2-small", 224, published_dinov2, "int8", 1e-2)

    def test_resnet18(self):
        self.check("resnet18", 128, published_resnet18)

    @unittest.skipUnless("avx512_bf16" in Path("/proc/cpuinfo").read_text(), "this CPU has no bfloat16")
    def test_bfloat16(self):
        self.check("dinov2-small", 112, published_dinov2, "bfloat16", 1e-2)
        self.check("resnet18", 128, published_resnet18, "bfloat16", 1e-2)

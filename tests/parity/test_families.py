"""Encoders from the hub against the publishers' own code. `./run test parity published` takes their real weights."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

import numpy as np
import timm
import torch
import transformers as hf
from test_backbones import pictures

from bench import service

SMALL = {"hidden_size": 48, "num_attention_heads": 3, "num_hidden_layers": 2, "patch_size": 8, "image_size": 48}
WIDE = SMALL | {"intermediate_size": 80}
TEXT = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1, "vocab_size": 49408}
STAGES = {"embedding_size": 8, "hidden_sizes": [8, 16, 32], "depths": [1, 2, 1]}
MEAN, DEVIATION = [0.3, 0.5, 0.6], [0.2, 0.3, 0.4]
MADE_UP = {
    "dinov2": lambda: hf.Dinov2Model(hf.Dinov2Config(**SMALL)),
    "dinov2-gated": lambda: hf.Dinov2Model(hf.Dinov2Config(**SMALL, use_swiglu_ffn=True, qkv_bias=False)),
    "dinov2-tuned": lambda: hf.Dinov2ForImageClassification(hf.Dinov2Config(**SMALL)).half(),
    "registers": lambda: hf.Dinov2WithRegistersModel(hf.Dinov2WithRegistersConfig(**SMALL)),
    "vit": lambda: hf.ViTForImageClassification(hf.ViTConfig(**WIDE)).bfloat16(),
    "clip": lambda: hf.CLIPModel(hf.CLIPConfig(vision_config=WIDE, text_config=TEXT, projection_dim=24)),
    "clip-alone": lambda: hf.CLIPVisionModel(hf.CLIPVisionConfig(**WIDE, hidden_act="gelu")),
    "siglip": lambda: hf.SiglipModel(hf.SiglipConfig(vision_config=WIDE, text_config=TEXT)),
    "resnet": lambda: hf.ResNetForImageClassification(hf.ResNetConfig(**STAGES)),
    "resnet-basic": lambda: hf.ResNetModel(
        hf.ResNetConfig(**STAGES, layer_type="basic", downsample_in_first_stage=True)
    ),
    "resnet-first": lambda: hf.ResNetModel(hf.ResNetConfig(**STAGES, downsample_in_bottleneck=True)),
}
PUBLISHED = [
    "facebook/dinov2-base",
    "facebook/dinov2-with-registers-small",
    "google/vit-base-patch16-224",
    "google/siglip-base-patch16-224",
    "microsoft/resnet-50",
    "timm/resnet50.a1_in1k",
]


def normalised(images, mean, deviation):
    return torch.tensor((np.stack(images) / 255 - mean) / deviation).permute(0, 3, 1, 2).float()


def features_by_transformers(model, pixels):
    kind = model.config.model_type
    if kind in ("clip", "siglip"):
        return model.get_image_features(pixels, interpolate_pos_encoding=True).pooler_output
    if kind == "vit":
        return model.base_model(pixels, interpolate_pos_encoding=True).last_hidden_state[:, 0]
    if kind == "clip_vision_model":
        return model(pixels, interpolate_pos_encoding=True).pooler_output
    return model.base_model(pixels).pooler_output.flatten(1)


def features_by_publisher(name, images):
    if name.startswith("timm/"):
        model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
        return model(normalised(images, model.pretrained_cfg["mean"], model.pretrained_cfg["std"]))
    processor = hf.AutoImageProcessor.from_pretrained(name)
    pixels = normalised(images, processor.image_mean, processor.image_std)
    return features_by_transformers(hf.AutoModel.from_pretrained(name), pixels)


def shaken(model):
    """Fresh norms and biases are ones and zeros, which would hide a slip."""
    for name, tensor in model.state_dict().items():
        if name.endswith("running_var"):
            tensor.uniform_(0.5, 2)
        elif tensor.is_floating_point():
            tensor.add_(torch.randn_like(tensor) * 0.15)
    return model.eval()


class Families(unittest.TestCase):
    def gap(self, daemon, images, theirs, *flags):
        """The largest distance between one of our unit vectors and theirs."""
        folder = daemon.scratch / str(images[0].width)
        folder.mkdir(exist_ok=True)
        for index, image in enumerate(images):
            image.save(folder / f"{index}.png")
        model = daemon.train(folder, *flags, "--recipe", "paper", "--epochs", 1)
        ours = daemon.features(model, [f"{index}.png" for index in range(len(images))])
        theirs = torch.nn.functional.normalize(theirs).numpy()
        gap = np.linalg.norm(ours - theirs, axis=1).max()
        self.assertGreater(np.linalg.norm(ours - np.roll(theirs, 1, axis=0), axis=1).min(), 2 * gap)
        return gap

    @torch.inference_mode()
    def test_made_up_weights(self):
        torch.manual_seed(0)
        cache = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(patch.dict(os.environ, HF_HUB_CACHE=str(cache), HF_HUB_OFFLINE="1", HACK_WEIGHTS_DIR=""))
        daemon = self.enterContext(service.running("cpu"))
        for number, (name, make) in enumerate(MADE_UP.items()):
            with self.subTest(name):
                snapshot = cache / f"models--made-up--{name}" / "snapshots" / ("c" * 40)
                model = shaken(make())
                model.save_pretrained(snapshot)
                hf.ViTImageProcessor(image_mean=MEAN, image_std=DEVIATION, size=48).save_pretrained(snapshot)
                images = pictures([48, 64, 32][number % 3])
                theirs = features_by_transformers(model.float(), normalised(images, MEAN, DEVIATION))
                flags = ["--encoder", f"hf:made-up/{name}@{snapshot.name}", "--size", images[0].width]
                self.assertLess(self.gap(daemon, images, theirs, *flags), 1e-3)

    @unittest.skipUnless(os.environ.get("HACK_TEST_PUBLISHED"), "it downloads 1.8 GB")
    @torch.inference_mode()
    def test_published_weights(self):
        daemon, images = self.enterContext(service.running("cpu")), pictures(224)
        for name in PUBLISHED:
            with self.subTest(name):
                gap = self.gap(daemon, images, features_by_publisher(name, images), "--encoder", f"hf:{name}")
                print(f"{name}: a cosine of {1 - gap**2 / 2:.7f}")
                self.assertLess(gap, 1e-2)

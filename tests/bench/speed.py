"""A whole `hackctl rank` on photos, against runtimes that compute only float32 DINOv2 features from ready tensors."""

import io
import json
import os
import re
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import grpc
import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

from bench import service
from bench.photos import Photos, shuffled, write_files
from bench.table import Table
from hack.v1 import images_pb2, scoring_service_pb2

COUNTS = [350, 3000]
PHONE_COUNT = 350
PHONE_PIXELS = 12_000_000
PEER_SECONDS = 5
PRODUCTS = 5.7e9  # multiply-adds for one image of 224 pixels, where the last block serves the class token alone


class ClassToken(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained("facebook/dinov2-small", attn_implementation="eager")

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.model(pixels).pooler_output
        return features


def rate_of(infer: Callable[[], object], images: int) -> float:
    infer()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < PEER_SECONDS:
        infer()
        calls += 1
    return calls * images / (time.perf_counter() - start)


def peer_rates(scratch: Path) -> Iterator[tuple[str, float]]:
    """Images a second, in each way that a runtime can be set to use the cores."""
    os.environ.update(CI="true", ORT_DISABLE_TELEMETRY="1")  # the first turns OpenVINO's telemetry off
    import onnxruntime
    import openvino

    onnxruntime.disable_telemetry_events()
    network = ClassToken().eval()
    for batch in (1, 8):
        pixels, path = torch.randn(batch, 3, 224, 224), scratch / f"{batch}.onnx"
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(network, (pixels,), path, input_names=["pixels"], dynamo=False)
        given = {"pixels": pixels.numpy()}
        session = onnxruntime.InferenceSession(path)
        yield f"ONNX Runtime, batches of {batch}", rate_of(lambda: session.run(None, given), batch)  # noqa: B023
        for hint in ("LATENCY", "THROUGHPUT"):
            settings = {"PERFORMANCE_HINT": hint, "INFERENCE_PRECISION_HINT": "f32"}
            queue = openvino.AsyncInferQueue(openvino.Core().compile_model(path, "CPU", settings))

            def infer(queue: openvino.AsyncInferQueue = queue, given: object = given) -> None:
                for _ in range(2 * len(queue)):
                    queue.start_async(given)
                queue.wait_all()

            yield f"OpenVINO for {hint.lower()}, batches of {batch}", rate_of(infer, 2 * len(queue) * batch)


def as_from_a_phone(content: bytes, random: np.random.Generator) -> bytes:
    """With a sensor's noise, which gives it a real file's size of about 3 MB."""
    photo = Image.open(io.BytesIO(content)).convert("RGB")
    scale = (PHONE_PIXELS / (photo.width * photo.height)) ** 0.5
    large = np.asarray(photo.resize((round(photo.width * scale), round(photo.height * scale))))
    noise = random.integers(0, 11, (*large.shape[:2], 1), np.uint8)
    Image.fromarray(np.minimum(large, 245) + noise).save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def time_ranking(daemon: service.Service, folder: Path, flags: list[str]) -> tuple[float, str]:
    """Returns the seconds, and the first estimate of them as a share of the truth."""
    command = daemon.command("rank", folder, *flags, "--name", "photos", "--out", daemon.scratch / "out")
    start, estimate = time.perf_counter(), None
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or []:
            if found := re.search(r"needs about (\d+) (s|min)", line):
                estimate = time.perf_counter(), int(found[1]) * (60 if found[2] == "min" else 1)
    end = time.perf_counter()
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    return end - start, f"{estimate[1] / (end - estimate[0]):.2f}" if estimate else ""


def time_score(daemon: service.Service, files: list[bytes]) -> float:
    """The median, in milliseconds."""
    score, times = grpc.insecure_channel(daemon.address).unary_unary("/hack.v1.ScoringService/Score"), []
    for file in files:
        given = images_pb2.Input(file=file)
        request = scoring_service_pb2.ScoreRequest(model="projects/default/models/photos", input=given)
        start = time.perf_counter()
        score(request.SerializeToString())
        times.append(1000 * (time.perf_counter() - start))
    return float(np.median(times))


def run(device: str, photos: Photos, flags: list[str], others: list[Path], scratch: Path) -> None:
    (cpu,) = set(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    cores, best = len(os.sched_getaffinity(0)), 0.0
    floats, whole = (cores * peak / PRODUCTS for peak in service.probe("peak"))
    print(f"\nAt their peak, {cores} cores of {cpu} would do {floats:.1f} images/s in float32 and {whole:.1f} in int8.")
    peers = Table("Features alone", ["runtime", "images/s"])
    for name, rate in peer_rates(scratch):
        peers.add({"runtime": name, "images/s": f"{rate:.1f}"})
        best = max(best, rate)
    random, clothes = np.random.default_rng(0), photos.clothes()
    names = shuffled(clothes, random)
    sets = {str(count): {name.partition("/")[2]: clothes[name] for name in names[:count]} for count in COUNTS}
    phones = list(sets[str(COUNTS[0])].items())[:PHONE_COUNT]
    sets[f"{PHONE_COUNT} of 12 megapixels"] = {name: as_from_a_phone(content, random) for name, content in phones}
    columns = ["photos", "kB each", "build", "precision", "seconds", "photos/s", "times the best runtime"]
    table = Table("From JPEG files to the report", [*columns, "first estimate", "Score, ms"])
    for number, (title, files) in enumerate(sets.items()):
        folder = write_files(scratch / str(number), files)
        os.sync()
        for build, binaries in service.builds(others).items():
            with service.running(device, binaries=binaries) as daemon:
                seconds, estimate = time_ranking(daemon, folder, flags)
                table.add(
                    {
                        "photos": title,
                        "kB each": sum(map(len, files.values())) // len(files) // 1000,
                        "build": build,
                        "precision": json.loads(daemon.run("--json", "model", "show", "photos"))["options"][
                            "precision"
                        ],
                        "seconds": f"{seconds:.1f}",
                        "photos/s": f"{len(files) / seconds:.1f}",
                        "times the best runtime": f"{len(files) / seconds / best:.2f}",
                        "first estimate": estimate,
                        "Score, ms": f"{time_score(daemon, [clothes[name] for name in names[-50:]]):.1f}",
                    }
                )

"""A whole `hackctl rank` on photos, against runtimes that compute only float32 DINOv2 features from ready tensors."""

import io
import os
import re
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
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
ROUNDS = 3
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


def runtimes(scratch: Path) -> Iterator[tuple[str, Callable[[], float]]]:
    """Each way that a runtime can be set to use the cores, with a function that measures its images a second."""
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
        yield f"ONNX Runtime, batches of {batch}", partial(rate_of, partial(session.run, None, given), batch)
        for hint in ("LATENCY", "THROUGHPUT"):
            settings = {"PERFORMANCE_HINT": hint, "INFERENCE_PRECISION_HINT": "f32"}
            queue = openvino.AsyncInferQueue(openvino.Core().compile_model(path, "CPU", settings))

            def infer(queue: openvino.AsyncInferQueue = queue, given: object = given) -> None:
                for _ in range(2 * len(queue)):
                    queue.start_async(given)
                queue.wait_all()

            yield f"OpenVINO for {hint.lower()}, batches of {batch}", partial(rate_of, infer, 2 * len(queue) * batch)


def as_from_a_phone(content: bytes, random: np.random.Generator) -> bytes:
    """With a sensor's noise, which gives it a real file's size of about 3 MB."""
    photo = Image.open(io.BytesIO(content)).convert("RGB")
    scale = (PHONE_PIXELS / (photo.width * photo.height)) ** 0.5
    large = np.asarray(photo.resize((round(photo.width * scale), round(photo.height * scale))))
    noise = random.integers(0, 11, (*large.shape[:2], 1), np.uint8)
    Image.fromarray(np.minimum(large, 245) + noise).save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def time_ranking(daemon: service.Service, folder: Path, flags: list[str]) -> tuple[float, float]:
    """Returns the seconds, and the first estimate of them as a share of the truth, or NaN if there was none."""
    command = daemon.command("rank", folder, *flags, "--name", "photos", "--out", daemon.scratch / "out")
    start, estimate = time.perf_counter(), None
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or []:
            if found := re.search(r"needs about (\d+) (s|min)", line):
                estimate = time.perf_counter(), int(found[1]) * (60 if found[2] == "min" else 1)
    end = time.perf_counter()
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    return end - start, estimate[1] / (end - estimate[0]) if estimate else np.nan


def time_score(daemon: service.Service, files: list[bytes]) -> float:
    """The median, in milliseconds."""
    score: grpc.UnaryUnaryMultiCallable[bytes, bytes] = grpc.insecure_channel(daemon.address).unary_unary(
        "/hack.v1.ScoringService/Score"
    )
    times = []
    for file in files:
        given = images_pb2.Input(file=file)
        request = scoring_service_pb2.ScoreRequest(model="projects/default/models/photos", input=given)
        start = time.perf_counter()
        score(request.SerializeToString())
        times.append(1000 * (time.perf_counter() - start))
    return float(np.median(times))


def best_runtime(scratch: Path) -> Callable[[], float]:
    table, rates = Table("Features alone", ["runtime", "images/s"]), {}
    for name, measure in runtimes(scratch):
        rates[measure] = measure()
        table.add({"runtime": name, "images/s": f"{rates[measure]:.1f}"})
    return max(rates, key=rates.__getitem__)


def run(device: str, photos: Photos, flags: list[str], others: list[Path], scratch: Path) -> None:
    (cpu,) = set(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    cores = len(os.sched_getaffinity(0))
    floats, whole = (cores * peak / PRODUCTS for peak in service.probe("peak"))
    print(f"\nAt their peak, {cores} cores of {cpu} would do {floats:.1f} images/s in float32 and {whole:.1f} in int8.")
    peer_rate = best_runtime(scratch)
    random, clothes = np.random.default_rng(0), photos.clothes()
    names = shuffled(clothes, random)
    unseen = [clothes[name] for name in names[-50:]]
    sets = {str(count): {name.partition("/")[2]: clothes[name] for name in names[:count]} for count in COUNTS}
    phones = list(sets[str(COUNTS[0])].items())[:PHONE_COUNT]
    sets[f"{PHONE_COUNT} of 12 megapixels"] = {name: as_from_a_phone(content, random) for name, content in phones}

    def measure(folder: Path, count: int, binaries: Path) -> tuple[float, ...]:
        """A shared host's speed drifts, so the runtime is timed again before and after."""
        before = peer_rate()
        with service.running(device, binaries=binaries) as daemon:
            seconds, estimate = time_ranking(daemon, folder, flags)
            peer = (before + peer_rate()) / 2
            return count / seconds, peer, count / seconds / peer, estimate, time_score(daemon, unseen)

    figures = ["photos/s", "the best runtime", "ratio", "first estimate"]
    table = Table(
        f"From JPEG files to the report: medians of {ROUNDS}",
        ["photos", "kB each", "build", *figures, "Score, ms", "in float32"],
    )
    for number, (title, files) in enumerate(sets.items()):
        folder = write_files(scratch / str(number), files)
        os.sync()
        for build, binaries in service.builds(others).items():
            medians = np.median([measure(folder, len(files), binaries) for _ in range(ROUNDS)], axis=0)
            row = {
                name: "" if np.isnan(value) else f"{value:.2f}"
                for name, value in zip([*figures, "Score, ms"], medians, strict=True)
            }
            if number == 0:
                with service.running(device, binaries=binaries) as daemon:
                    time_ranking(daemon, folder, ["--precision", "float32"])
                    row["in float32"] = f"{time_score(daemon, unseen):.2f}"
            size = sum(map(len, files.values())) // len(files) // 1000
            table.add({"photos": title, "kB each": size, "build": build, **row})

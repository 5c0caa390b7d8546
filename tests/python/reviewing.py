"""Short ways to train on small sets of embeddings, decide on their images, and read the answers."""

import itertools

import numpy as np
from daemon import wait_until
from model_file import replace_results

from hack.v1 import job_service_pb2, review_service_pb2

KEEP, DROP, RELABEL, NONE = "keep", "drop", "relabel", ""
VERDICTS = {
    NONE: review_service_pb2.VERDICT_UNSPECIFIED,
    KEEP: review_service_pb2.VERDICT_KEEP,
    DROP: review_service_pb2.VERDICT_DROP,
    RELABEL: review_service_pb2.VERDICT_RELABEL,
}
WORDS = {number: word for word, number in VERDICTS.items()}
PROJECTS = itertools.count()


def clusters(count=40, names=("cat", "dog")):
    """Embeddings by path, far apart by class. A path's folder is its class."""
    draw = np.random.default_rng(0)
    return {
        f"{name}/{index}": (draw.normal(size=16) + 8 * np.eye(16)[axis]).tolist()
        for axis, name in enumerate(names)
        for index in range(count)
    }


def said(answer):
    """A decision or a cleaned image as a word, or for a relabel as `>CLASS`."""
    return f">{answer.new_class}" if answer.verdict == VERDICTS[RELABEL] else WORDS[answer.verdict] + answer.new_class


def decision(image, word, **more):
    """`image` is a path or a key, and `word` is as `said` gives it."""
    verdict = {"verdict": VERDICTS[RELABEL], "new_class": word[1:]} if word[:1] == ">" else {"verdict": VERDICTS[word]}
    return {"id" if isinstance(image, str) else "key": image} | verdict | more


class Project:
    """A new project on a daemon. Its methods take a model's short name."""

    def __init__(self, daemon, name=None):
        self.daemon = daemon
        self.name = name or f"p{next(PROJECTS)}"
        self.parent = f"projects/{self.name}"

    def model(self, name):
        return f"{self.parent}/models/{name}"

    def submit(self, images, name="pets"):
        """`images` has an embedding for each path, or is a list of inputs."""
        if isinstance(images, dict):
            images = [
                {"id": path, "class_name": path.split("/")[-2], "embedding": {"values": values}}
                for path, values in images.items()
            ]
        upload = self.daemon.call("CreateUpload", parent=self.parent, dataset_id=name).upload
        self.daemon.call("AppendInputs", upload=upload, inputs=images)
        self.daemon.call("FinishUpload", upload=upload)

    def job_request(self, dataset="pets", name="pets", **options):
        options = {"epochs": 2} | options
        return {
            "parent": self.parent,
            "dataset": f"{self.parent}/datasets/{dataset}",
            "model_id": name,
            "options": options,
        }

    def start(self, *names, **options):
        return self.daemon.call("CreateJob", **self.job_request(*names, **options)).job.name

    def finish(self, job):
        """Returns the model's short name, with its version."""
        wait_until(lambda: self.daemon.call("GetJob", name=job).job.HasField("end_time"))
        ended = self.daemon.call("GetJob", name=job).job
        assert ended.state == job_service_pb2.JOB_STATE_SUCCEEDED, ended.error
        return ended.model.split("/")[-1]

    def train(self, images=None, **options):
        if images is not None:
            self.submit(images)
        return self.finish(self.start(**options))

    def log(self, job):
        return [entry.message for entry in self.daemon.call("ListJobLogs", parent=job).entries]

    def export(self, model, file):
        file.write_bytes(b"".join(answer.part for answer in self.daemon.call("ExportModel", name=self.model(model))))
        return file

    def add(self, file, name=""):
        answer = self.daemon.call("ImportModel", parent=self.parent, model_id=name, part=file.read_bytes())
        return answer.model.name.split("/")[-1]

    def planted(self, model, results, folder):
        """The next version of the model, which has only these results beside each image's place."""
        replace_results(file := self.export(model, folder / "planted.hack"), results)
        return self.add(file)

    def decide(self, model, words, **more):
        decisions = [decision(image, word) for image, word in words.items()] if isinstance(words, dict) else words
        return self.daemon.call("Decide", model=self.model(model), decisions=decisions, **more)

    def pages(self, method, field, model, **more):
        found, token = [], ""
        while True:
            page = self.daemon.call(method, parent=self.model(model), page_token=token, **more)
            found += getattr(page, field)
            if not (token := page.next_page_token):
                return found

    def listed(self, model, **more):
        return self.pages("ListDecisions", "decisions", model, **more)

    def decisions(self, model, **more):
        return {each.id: said(each) for each in self.listed(model, **more)}

    def ranking(self, model):
        return self.pages("ListRanking", "images", model)

    def browse(self, model, **more):
        return self.pages("BrowseImages", "images", model, **more)

    def paths(self, model, **more):
        return [each.image.id for each in self.browse(model, **more)]

    def progress(self, model):
        return self.daemon.call("GetReviewProgress", model=self.model(model))

    def lists(self, model):
        return {each.list: (each.image_count, each.decided_count) for each in self.progress(model).lists}

    def cleaned(self, model, *accept):
        parts = self.daemon.call("ApplyDecisions", model=self.model(model), accept=accept)
        return [image for part in parts for image in part.images]

    def changes(self, model, *accept):
        """What `apply` does to the images that it has a verdict for."""
        return {image.id: said(image) for image in self.cleaned(model, *accept) if image.verdict}

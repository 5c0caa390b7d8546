"""Which of your images are typical, and which are odd? A client of the HACK daemon.

with hack.Client() as client:
    model = client.rank("photos")
    print(model.ranking(worst=10).to_pandas())
"""

from hack._aliases import AliasChange
from hack._changes import Change, Changes
from hack._cleaned import CleanedImage, CleanedImages
from hack._client import Client, RankOptions
from hack._dataset import Dataset
from hack._decisions import Decision, Decisions, ReviewProgress
from hack._errors import Denied, Exhausted, HackError, HackWarning, InvalidInput, JobFailed, NotFound, Unavailable
from hack._heat import HeatMap
from hack._job import Job
from hack._model import Model
from hack._options import TrainingOptions
from hack._rows import Explanation, MappedRow, Neighbour, Neighbours, Row, Rows, SkippedFile
from hack._source import SourceOptions

__all__ = [
    "AliasChange",
    "Change",
    "Changes",
    "CleanedImage",
    "CleanedImages",
    "Client",
    "Dataset",
    "Decision",
    "Decisions",
    "Denied",
    "Exhausted",
    "Explanation",
    "HackError",
    "HackWarning",
    "HeatMap",
    "InvalidInput",
    "Job",
    "JobFailed",
    "MappedRow",
    "Model",
    "Neighbour",
    "Neighbours",
    "NotFound",
    "RankOptions",
    "ReviewProgress",
    "Row",
    "Rows",
    "SkippedFile",
    "SourceOptions",
    "TrainingOptions",
    "Unavailable",
]

"""Training, as it goes on in the daemon."""

import sys
import warnings

from tqdm.auto import tqdm

from hack._connection import Connection
from hack._errors import HackWarning, JobFailed, Unavailable
from hack._model import Model
from hack._text import from_wire, short_name
from hack.v1 import job_service_pb2 as rpc

STAGES = {
    "download": "downloading weights",
    "shots": "measuring cached pictures",
    "features": "reading images",
    "copies": "finding copies",
    "labels": "weighing the labels",
    "screen": "screening classes",
    "negatives": "making negatives",
    "fit": "training",
    "review": "comparing classes",
    "alarms": "setting thresholds",
}
BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


class Job:
    """It goes on whether or not this program does. `Client.start` and `Client.job` give one."""

    def __init__(self, daemon: Connection, resource: str) -> None:
        self._daemon = daemon
        self._resource = resource
        self.id: int = int(short_name(resource))

    def __repr__(self) -> str:
        return f"<hack.Job {self.id}>"

    def state(self) -> str:
        """One of queued, running, succeeded, failed and cancelled."""
        job = self._daemon.call(rpc.GetJobRequest(name=self._resource), rpc.GetJobResponse).job
        return rpc.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()

    def cancel(self) -> None:
        self._daemon.call(rpc.CancelJobRequest(name=self._resource), rpc.CancelJobResponse)

    def wait(self, *, progress: bool = True) -> Model:
        """Raises JobFailed unless the job succeeds."""
        try:
            job = self._watch(progress)
        except (KeyboardInterrupt, Unavailable) as interruption:
            interruption.add_note(
                f"job {self.id} has not been cancelled; client.job({self.id}) has wait() and cancel()"
            )
            raise
        if job.state == rpc.JOB_STATE_CANCELLED:
            raise JobFailed(f"job {self.id} was cancelled")
        if job.state != rpc.JOB_STATE_SUCCEEDED:
            raise JobFailed(f"job {self.id} failed: {from_wire(job.error)}")
        model = Model(self._daemon, job.model)
        if model.skipped_count:
            warnings.warn(f"skipped {model.skipped_count} of the inputs; skipped() gives the reasons", HackWarning, 2)
        return model

    def _watch(self, progress: bool) -> rpc.Job:
        job, shown = rpc.Job(), "queued"
        with tqdm(desc=shown, total=100, bar_format=BAR, miniters=0, disable=not progress) as bar:
            request = rpc.WatchJobRequest(name=self._resource)
            for update in self._daemon.stream(request, rpc.WatchJobResponse, repeats=False):
                for entry in update.entries:
                    request.after_sequence = entry.sequence
                    if entry.severity == rpc.SEVERITY_WARNING:
                        warnings.warn(from_wire(entry.message), HackWarning, 3)
                    elif entry.severity == rpc.SEVERITY_NOTICE and progress:
                        bar.write(from_wire(entry.message), file=sys.stderr)
                job = update.job
                stage = "trained" if job.state == rpc.JOB_STATE_SUCCEEDED else STAGES.get(job.progress.stage, shown)
                if stage != shown:
                    shown = stage
                    bar.set_description_str(stage, refresh=False)
                    if stage != "trained":
                        bar.reset()
                bar.update(round(100 * job.progress.fraction) - bar.n)
        return job

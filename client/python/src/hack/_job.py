"""Training, as it goes on in the daemon."""

from datetime import UTC, datetime

from tqdm.auto import tqdm

from hack._connection import Connection
from hack._errors import JobFailed, Unavailable
from hack._messages import note, warn
from hack._model import Model, get_model
from hack._text import from_wire, printable, short_name
from hack.v1 import job_service_pb2 as rpc

STAGES = {
    "survey": "measuring the range of values",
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
BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Job:
    """It goes on whether or not this program does. `Client.start`, `Client.job` and `Client.jobs` give one."""

    def __init__(self, daemon: Connection, job: rpc.Job) -> None:
        self._daemon = daemon
        self._resource = job.name
        self.id: int = int(short_name(job.name))
        self.dataset: str = short_name(job.dataset)  # NAME@VERSION
        self.created: datetime = job.create_time.ToDatetime(UTC)

    def __repr__(self) -> str:
        return f"<hack.Job {self.id}>"

    def state(self) -> str:
        """One of queued, running, succeeded, failed and cancelled."""
        job = self._daemon.call(rpc.GetJobRequest(name=self._resource), rpc.GetJobResponse).job
        return rpc.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()

    def waiting(self) -> str | None:
        """Why it is queued, or why some of its workers do not run."""
        job = self._daemon.call(rpc.GetJobRequest(name=self._resource), rpc.GetJobResponse).job
        return from_wire(job.progress.waiting) or None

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
        model = get_model(self._daemon, job.model)
        if model.skipped_count:
            warn(f"skipped {model.skipped_count} of the inputs; skipped() gives the reasons")
        return model

    def _watch(self, progress: bool) -> rpc.Job:
        job, shown = rpc.Job(), "queued"
        with tqdm(desc=shown, total=100, bar_format=BAR, miniters=0, disable=not progress) as bar:
            request = rpc.WatchJobRequest(name=self._resource)
            for update in self._daemon.stream(request, rpc.WatchJobResponse, repeats=False):
                for entry in update.entries:
                    request.after_sequence = entry.sequence
                    if entry.severity == rpc.SEVERITY_WARNING:
                        warn(from_wire(entry.message))
                    elif entry.severity == rpc.SEVERITY_NOTICE and progress:
                        note(from_wire(entry.message))
                job = update.job
                stage = "trained" if job.state == rpc.JOB_STATE_SUCCEEDED else STAGES.get(job.progress.stage, shown)
                if stage != shown:
                    shown = stage
                    bar.set_description_str(stage, refresh=False)
                    if stage != "trained":
                        bar.reset()
                waiting = printable(from_wire(job.progress.waiting))
                bar.set_postfix_str(waiting and f"waits: {waiting}", refresh=False)
                bar.update(round(100 * job.progress.fraction) - bar.n)
        return job

"""Workers that hang, and jobs that take the daemon down."""

import ctypes
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from daemon import Daemon, run, wait_until
from teams import ENDLESS, log_of, team, wait_for_training

import hack

pytestmark = pytest.mark.filterwarnings("ignore:a worker died")

PTRACE_CONT, PTRACE_SEIZE, PTRACE_INTERRUPT = 7, 0x4206, 0x4207
FLAGS = ["--cores", 1, "--worker-silence", 5]


def test_a_stopped_worker_is_replaced_and_the_result_is_the_same(tmp_path):
    with Daemon(tmp_path, *FLAGS, "--checkpoint-seconds", 0.1) as daemon:
        client = team(daemon, "default")
        job = client.start("d", epochs=1000)
        wait_for_training(daemon, job, "default")
        (stopped,) = daemon.workers()
        os.kill(stopped, signal.SIGSTOP)
        assert job.wait(progress=False).ranking() == client.train("d", epochs=1000, progress=False).ranking()
        assert log_of(daemon, job, "default").count("it was silent for 5 s") == 1
        assert stopped not in daemon.workers()


def test_a_worker_whose_task_is_stuck_is_replaced_though_its_other_threads_run(tmp_path):
    with Daemon(tmp_path, *FLAGS, "--tasks-per-worker", 10) as daemon:
        job = team(daemon, "default").start("d", **ENDLESS)
        wait_for_training(daemon, job, "default")
        (stuck,) = daemon.workers()  # its first thread has the task, and the others keep asking for one
        ptrace = ctypes.CDLL(None).ptrace
        if ptrace(PTRACE_SEIZE, stuck, None, None) != 0:
            pytest.skip("this system lets no process trace another")
        # In a call to the daemon, it is rightly taken to be waiting for that.
        while ptrace(PTRACE_INTERRUPT, stuck, None, None) == 0 and os.waitpid(stuck, 0):
            deadline = time.monotonic() + 20
            while time.monotonic() < deadline and Path(f"/proc/{stuck}/stat").read_text().split()[2] == "t":
                time.sleep(0.1)
            if ptrace(PTRACE_CONT, stuck, None, None) != 0:
                break
            time.sleep(0.13)
        wait_until(lambda: "it was silent" in daemon.log())  # before it can be reaped, which we hold up
        os.waitpid(stuck, 0)
        wait_until(lambda: set(daemon.workers()) - {stuck})


def test_workers_that_keep_falling_silent_fail_the_job(tmp_path):
    with Daemon(tmp_path, "--cores", 1, "--worker-silence", 3) as daemon:
        job = team(daemon, "default").start("d", **ENDLESS)

        def has_failed():
            for pid in daemon.workers():
                with suppress(OSError):
                    os.kill(pid, signal.SIGSTOP)
            return job.state() == "failed"

        wait_until(has_failed)
        with pytest.raises(hack.JobFailed, match=r"died 3 times .* silent for 3 s"):
            job.wait(progress=False)


def test_a_daemon_that_was_stopped_blames_no_worker(tmp_path):
    with Daemon(tmp_path, *FLAGS) as daemon:
        job = team(daemon, "default").start("d", **ENDLESS)
        wait_for_training(daemon, job, "default")
        before = daemon.workers()
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(7)
        daemon.process.send_signal(signal.SIGCONT)
        fraction = daemon.progress(job).fraction
        wait_until(lambda: daemon.progress(job).fraction > fraction)
        assert daemon.workers() == before


def test_a_job_that_takes_the_daemon_down_fails_and_one_beside_it_does_not(tmp_path):
    """The daemon dies whenever the guilty job trains, as its container would. Neither job gets any further."""
    with Daemon(tmp_path, "--cores", 2, "--threads-per-class", 1, "--checkpoint-seconds", 1e6) as daemon:
        guilty = team(daemon, "guilty").start("d", **ENDLESS)
        innocent = team(daemon, "innocent").start("d", **ENDLESS)
        wait_for_training(daemon, innocent, "innocent")
        deaths = 0
        while guilty.state() != "failed":
            wait_until(lambda: guilty.state() == "failed" or daemon.progress(guilty, "guilty").fraction > 0)
            if guilty.state() == "running":
                daemon.kill()
                daemon.start()
                deaths += 1
        assert deaths == 5
        with pytest.raises(hack.JobFailed, match=r"the daemon died 5 times in this job's fit stage.*--memory"):
            guilty.wait(progress=False)
        wait_for_training(daemon, innocent, "innocent")


def test_restarts_that_were_asked_for_are_held_against_no_job(tmp_path):
    with Daemon(tmp_path) as daemon:
        job = team(daemon, "default").start("d", **ENDLESS)
        for _ in range(6):
            wait_until(lambda: job.state() == "running")
            daemon.process.terminate()
            assert daemon.process.wait() == 0
            daemon.start()
        wait_for_training(daemon, job, "default")
    assert run("hackd", "verify", daemon.data).returncode == 0

"""A real Slurm with one node, on loopback."""

import json
import os
import re
import signal
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from daemon import Daemon, run, wait_until
from programs import DEMO, OPTIONS, ROOT, free_port, output, running
from teams import ENDLESS, log_of, team, wait_for_training

SETTINGS = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MaxArraySize=12
KillWait=2
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16384
PartitionName=open Nodes=localhost Default=YES State=UP
PartitionName=closed Nodes=localhost State=DOWN
"""


@pytest.fixture(scope="module", autouse=True)
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, ports=[free_port(), free_port()]))
    output("mungekey", "--keyfile", folder / "key")
    files = [f"--{name}-file={folder}/{name}" for name in ("key", "pid", "seed", "log")]
    # They listen on the address of their host's name.
    on_loopback = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        stack.enter_context(running(folder / "munged.log", "munged", "-Ff", f"--socket={folder}/munge", *files))
        wait_until((folder / "munge").exists)
        for program in ("slurmctld", "slurmd"):
            stack.enter_context(running(folder / f"{program}.log", *on_loopback, program, "-D"))
        wait_until(lambda: "idle" in run("sinfo").stdout)
        yield
        output("scancel", "--me")
        wait_until(lambda: not queue())


def queue():
    return output("squeue", "--noheader", "--array", "--format=%i %j %T %P %C %m").splitlines()


@contextmanager
def serving(folder, *flags):
    own = ["--executor", "slurm", "--worker-listen", f"127.0.0.1:{free_port()}", "--checkpoint-seconds", 0.1]
    with Daemon(folder, *own, *flags) as daemon:
        daemon.hackctl("dataset", "submit", DEMO, "--name", "d")
        daemon.hackctl("train", "d", "--detach", *OPTIONS)
        yield daemon


def job(daemon):
    return json.loads(daemon.hackctl("--json", "job", "show", 1).stdout)


def wait_for_the_middle_of_a_class(daemon, after=0):
    def is_there():
        progress = job(daemon)["progress"]
        done = progress["tasks_done"]
        return progress["stage"] == "fit" and done >= after and 0.5 < progress["fraction"] * 10 - done < 1.2

    wait_until(is_there)


def workers():
    """The ids of this Slurm's own processes."""
    found = []
    for pid in re.findall(r"^(\d+) ", run("scontrol", "listpids").stdout, re.MULTILINE):
        with suppress(OSError):
            if b"--daemon=" in Path(f"/proc/{pid}/cmdline").read_bytes():
                found.append(int(pid))
    return found


def ranking(daemon):
    watched = daemon.hackctl("job", "watch", 1)
    assert watched.returncode == 0, watched.stderr
    return daemon.hackctl("ranking", "d", "--format", "csv").stdout


def test_an_array_with_a_task_killed_ranks_as_the_local_executor_does(tmp_path, local_ranking):
    with serving(tmp_path, "--worker-memory", "3GiB", "--slurm-partition", "open") as daemon:
        wait_for_the_middle_of_a_class(daemon)
        victim = workers()[0]
        token = re.search(rb"HACK_WORKER_TOKEN=(\w+)", Path(f"/proc/{victim}/environ").read_bytes())[1]
        assert token not in Path(f"/proc/{victim}/cmdline").read_bytes()
        os.kill(victim, signal.SIGKILL)
        assert re.fullmatch(r"\d+_\d hack-1-fit-\w+ \w+ open 1 3G", queue()[0])
        assert token.decode() not in output("scontrol", "show", "job")
        assert ranking(daemon) == local_ranking
        log = daemon.hackctl("job", "logs", 1).stdout
        assert re.findall(r"fit: Slurm array \S+ tasks: (\d+); workers: (\d+)", log) == [("10", "10")]
        assert "it is queued again" in log


def test_a_preempted_task_resumes_and_a_restarted_daemon_finds_its_array(tmp_path, local_ranking):
    with serving(tmp_path, "--max-workers", 2) as daemon:
        wait_for_the_middle_of_a_class(daemon)
        before = workers()
        daemon.kill()
        daemon.start()
        wait_for_the_middle_of_a_class(daemon, after=2)
        assert workers() == before
        output("scontrol", "requeue", *(line.split()[0] for line in queue()))
        assert ranking(daemon) == local_ranking
        log = daemon.hackctl("job", "logs", 1).stdout
        assert log.count("fit: Slurm array") == 1
        assert "goes on from its checkpoint" in log


def test_a_stopped_task_is_replaced_and_ended(tmp_path, local_ranking):
    with serving(tmp_path, "--max-workers", 2, "--worker-silence", 5) as daemon:
        wait_for_the_middle_of_a_class(daemon)
        stopped = workers()[0]
        os.kill(stopped, signal.SIGSTOP)
        assert ranking(daemon) == local_ranking
        assert daemon.hackctl("job", "logs", 1).stdout.count("it was silent for 5 s") == 1
        assert stopped not in workers()


def test_another_project_gets_a_worker_from_an_endless_job(tmp_path):
    own = ["--executor", "slurm", "--worker-listen", f"127.0.0.1:{free_port()}", "--max-workers", 2]
    with Daemon(tmp_path, *own) as daemon:
        small = team(daemon, "small")
        alone = small.train("d", progress=False).ranking()
        endless = team(daemon, "large", 2).start("d", **ENDLESS)
        wait_for_training(daemon, endless, "large")
        wait_until(lambda: len(workers()) == 2)
        assert small.train("d", progress=False).ranking() == alone
        wait_until(lambda: len(workers()) == 2 and "its checkpoint" in log_of(daemon, endless, "large"))
        assert "died" not in log_of(daemon, endless, "large")
        endless.cancel()
        wait_until(lambda: not queue())


def test_an_array_past_the_sites_limit_is_halved_and_memory_may_be_asked_for_by_the_core(tmp_path):
    own = ["--executor", "slurm", "--worker-listen", f"127.0.0.1:{free_port()}", "--slurm-option=--mem-per-cpu=1G"]
    with Daemon(tmp_path, *own) as daemon:
        job = team(daemon, "default", 14).start("d", epochs=2)
        wait_until(lambda: [line for line in queue() if line.endswith(" 1G")])
        assert len(job.wait(progress=False).classes) == 14
        assert re.findall(r"fit: Slurm array \S+ tasks: 14; workers: (\d+)", log_of(daemon, job, "default")) == ["7"]


def test_the_reason_for_waiting_shows_and_cancel_reaches_slurm(tmp_path):
    with serving(tmp_path, "--slurm-partition", "closed") as daemon:
        wait_until(lambda: "PartitionDown" in daemon.hackctl("job", "show", 1).stdout)
        daemon.hackctl("job", "cancel", 1)
        wait_until(lambda: not queue())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--slurm-partition", "absent"], "invalid partition"),
        (["--worker-gpu", "--slurm-gres", "gpu:a100:1"], "Invalid generic resource"),
        (["--slurm-command", "/absent/hackd"], "no hackd at that path"),
        (["--slurm-option=--output=/absent/log"], "write the file of --output"),
    ],
)
def test_the_reason_for_failing_shows(tmp_path, flags, cause):
    with serving(tmp_path, *flags) as daemon:
        assert daemon.hackctl("job", "watch", 1).returncode == 1
        assert cause in job(daemon)["error"]
        wait_until(lambda: not queue())


def test_the_sbatch_example_goes_on_after_a_requeue(tmp_path, local_ranking):
    script = [ROOT / "deploy/rank.sbatch", DEMO, "out", *OPTIONS]
    number = output("sbatch", "--parsable", "--cpus-per-task=2", *script, cwd=tmp_path).strip()
    log = tmp_path / f"slurm-{number}.out"
    wait_until(lambda: log.exists() and "trained class" in log.read_text())
    output("scontrol", "requeue", number)
    wait_until(lambda: not queue())
    assert "the daemon restarted" in log.read_text()
    assert (tmp_path / "out/ranking.csv").read_text() == local_ranking
    assert (tmp_path / "out/report.html").exists()

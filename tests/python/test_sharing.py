"""Jobs side by side: turns, limits of time, the operator's view, and expiry."""

import json
import time

import pytest
from daemon import Daemon, run, wait_until
from teams import ENDLESS, ROWS, log_of, team, wait_for_training

import hack
from pretend import Cards


@pytest.mark.parametrize(("cores", "classes"), [(1, 1), (2, 1), (2, 4)])
def test_a_small_job_ends_beside_an_endless_one_with_the_result_that_it_has_alone(tmp_path, cores, classes):
    with Daemon(tmp_path, "--cores", cores, "--turn", "1h") as daemon:
        small, large = team(daemon, "small", 2), team(daemon, "large", classes)
        alone = small.train("d", progress=False).ranking()
        endless = large.start("d", **ENDLESS)
        wait_for_training(daemon, endless, "large")
        assert small.train("d", progress=False).ranking() == alone
        fraction = daemon.progress(endless, "large").fraction
        wait_until(lambda: daemon.progress(endless, "large").fraction > fraction and not endless.waiting())
        assert classes > 1 or "goes on from its checkpoint" in log_of(daemon, endless, "large")
        assert "died" not in log_of(daemon, endless, "large")


def test_jobs_that_cannot_run_together_take_turns_and_lose_nothing_by_it(tmp_path):
    with Daemon(tmp_path, "--cores", 1, "--turn", "1s") as daemon:
        one, other = team(daemon, "one"), team(daemon, "other")
        endless = other.start("d", **ENDLESS)
        wait_for_training(daemon, endless, "other")
        first = one.start("d", **ENDLESS)
        for job, project in [(first, "one"), (endless, "other")]:
            wait_until(lambda job=job: job.waiting() == "other projects have their turn, and a turn takes 1 s")
            wait_until(lambda job=job, project=project: log_of(daemon, job, project).count("its checkpoint") >= 2)
        first.cancel()
        interrupted = one.start("d", epochs=2500)
        ranking = interrupted.wait(progress=False).ranking()
        assert "goes on from its checkpoint" in log_of(daemon, interrupted, "one")
        endless.cancel()
        assert one.train("d", epochs=2500, progress=False).ranking() == ranking


def test_a_projects_later_job_gets_the_spare_cores_unless_it_makes_the_same_model(tmp_path):
    with Daemon(tmp_path, "--cores", 2, "--threads-per-class", 1) as daemon:
        client = team(daemon, "default")
        endless = client.start("d", **ENDLESS)
        again = client.start("d")
        assert client.train("d", name="other", progress=False).name == "other@1"
        *_, third, last = [client.start("d", name=name, **ENDLESS) for name in ("second", "third", "last")]
        wait_until(lambda: last.waiting() == f"job {third.id} comes first")
        wait_until(lambda: third.waiting() == f"job {endless.id} comes first, and leaves no room")
        assert again.waiting() == f"job {endless.id} is making an earlier version of the same model"
        assert (endless.state(), again.state()) == ("running", "queued")


def test_jobs_that_do_not_fit_in_the_memory_together_do_not_run_together(tmp_path):
    with Daemon(tmp_path, "--cores", 2, "--threads-per-class", 1, "--memory", "700MiB", "--turn", "1h") as daemon:
        first = team(daemon, "one").start("d", **ENDLESS)
        wait_for_training(daemon, first, "one")
        second = team(daemon, "other").start("d", **ENDLESS)
        wait_for_training(daemon, second, "other")
        assert "other projects have their turn" in first.waiting()
        assert len(daemon.workers()) == 1


def test_each_job_gets_a_card_of_its_own(tmp_path):
    cards = Cards(tmp_path, cards=2)
    with cards.daemon("--turn", "1h") as daemon:
        jobs = {project: team(daemon, project, 4).start("d", **ENDLESS) for project in ("one", "other")}
        for project, job in jobs.items():
            wait_for_training(daemon, job, project)
        commands = [run("cat", f"/proc/{pid}/cmdline").stdout.split("\0") for pid in daemon.workers()]
        assert sorted(command[2] for command in commands) == ["--device=cuda:0", "--device=cuda:1"]
        assert len(team(daemon, "third").train("d", progress=False).ranking()) == len(ROWS)
        assert [job.state() for job in jobs.values()] == ["running"] * 2


def test_an_operator_sees_every_projects_jobs_and_a_user_only_their_own(tmp_path):
    tokens = tmp_path / "tokens.jsonl"
    admin, user = (
        run("hackd", "--tokens", tokens, "token", "add", *words).stdout.strip()
        for words in (["admin", "--role", "admin"], ["user", "--project", "one"])
    )
    with Daemon(tmp_path, "--tokens", tokens, "--cores", 1, "--turn", "1h") as daemon:
        jobs = []
        for project in ("one", "secret"):
            client = daemon.client(project=project, token=admin)
            client.rank(ROWS, ["a"] * len(ROWS), name="d", epochs=2, progress=False)
            jobs += [client.start("d", **ENDLESS), client.start("d")]
        wait_until(lambda: all(job.waiting() for job in (jobs[0], jobs[1], jobs[3])))

        def listed(token, *flags):
            return daemon.hackctl(*flags, "job", "list", "--all-projects", "--unfinished", env={"HACK_TOKEN": token})

        rows = json.loads(listed(admin, "--json").stdout)
        assert [(row["id"], row["project"]) for row in rows] == [(2, "one"), (3, "one"), (5, "secret"), (6, "secret")]
        assert "job 5 is making an earlier version" in listed(admin).stdout.splitlines()[-1]
        assert len(listed(user).stdout.splitlines()) == 3
        assert "secret" not in listed(user).stdout


def test_a_job_fails_at_its_limit_of_time_and_its_waits_do_not_count(tmp_path):
    with Daemon(tmp_path, "--cores", 1, "--max-job-time", "12s", "--turn", "1h") as daemon:
        first = team(daemon, "one").start("d", **ENDLESS)
        wait_for_training(daemon, first, "one")
        second = team(daemon, "other").start("d", **ENDLESS)
        with pytest.raises(hack.JobFailed, match=r"limit of 12 s \(hackd --max-job-time\)"):
            second.wait(progress=False)
        assert first.state() == "running"
        with pytest.raises(hack.JobFailed, match="limit of 12 s"):
            first.wait(progress=False)
        wait_until(lambda: not daemon.workers())


def names(stored):
    return sorted(each.name for each in stored)


def test_old_versions_expire_unless_something_needs_them(tmp_path):
    with Daemon(tmp_path, "--keep-versions", 1) as daemon, daemon.client() as client:
        for version in range(1, 6):
            model = client.rank(ROWS[version:], ["a"] * (len(ROWS) - version), name="d", epochs=2, progress=False)
            if version <= 3:
                client.set_alias(model, "prod")
        client.submit(ROWS, ["a"] * len(ROWS), name="d", progress=False)
        client.submit(ROWS, ["a"] * len(ROWS), name="d", progress=False)
        wait_until(lambda: names(client.datasets()) == ["d@2", "d@3", "d@5", "d@7"])
        assert names(client.models()) == ["d@2", "d@3", "d@5"]
        assert client.roll_back_alias("d@prod").new_version == 2
        assert "models/d@4 has expired" in daemon.log()


def test_a_version_expires_by_its_age_but_never_the_newest(tmp_path):
    with Daemon(tmp_path, "--keep-for", "1d") as daemon, daemon.client() as client:
        for _ in range(2):
            client.submit(ROWS, ["a"] * len(ROWS), name="d", progress=False)
        time.sleep(1)
        assert names(client.datasets()) == ["d@1", "d@2"]
    with Daemon(tmp_path, "--keep-for", "1s") as daemon, daemon.client() as client:
        wait_until(lambda: names(client.datasets()) == ["d@2"])
    assert "a whole number with a unit" in run("hackd", "--keep-for", 30).stderr

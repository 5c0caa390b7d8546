"""The chart and the executor, against a real API server and its controllers."""

import json
import re
import secrets
import urllib.error

import pytest
from control_plane import Api, control_plane
from daemon import run, wait_until
from kubelet import Kubelet
from programs import DEMO, OPTIONS, ROOT, output

VALUES = {
    "image": "hack",
    "executor": "kubernetes",
    "sharedClaim": "shared",
    "daemon": {"gpus": 0, "args": ["--checkpoint-seconds=0.1"]},
    "workers": {"gpu": False, "cores": 1, "max": 4, "memory": "3GiB"},
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    with control_plane(folder) as administrator, pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(folder / "kubeconfig"))
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"HELM_{name}_HOME", str(folder / "helm"))
        yield administrator


class Release:
    """The chart, in a namespace of its own that admits only restricted pods."""

    def __init__(self, api, folder):
        self.api, self.folder, self.namespace = api, folder, "test-" + secrets.token_hex(4)
        self.core = f"/api/v1/namespaces/{self.namespace}"
        self.kubelet = Kubelet(api, self.namespace, folder)
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        api("/api/v1/namespaces", {"metadata": {"name": self.namespace, "labels": labels}})
        output("hackd", "init", folder / "access", *(f"--host={ip}" for ip in self.kubelet.addresses.values() if ip))
        sources = {"tls": {"tls.crt": "cert.pem", "tls.key": "key.pem"}, "tokens": {"tokens.jsonl": "tokens.jsonl"}}
        for name, files in sources.items():
            data = {key: (folder / "access" / file).read_text() for key, file in files.items()}
            api(f"{self.core}/secrets", {"metadata": {"name": f"hack-{name}"}, "stringData": data})

    def install(self, *settings, values=VALUES):
        chart = ["hack", ROOT / "deploy/chart", "--namespace", self.namespace, "--values", "-"]
        output("helm", "upgrade", "--install", *chart, *(f"--set={s}" for s in settings), input=json.dumps(values))

    def hackctl(self, *arguments, at="daemon"):
        access = ["--tls-ca", self.folder / "access/cert.pem", "--token-file", self.folder / "access/admin.token"]
        return run("hackctl", "--server", f"{self.kubelet.addresses[at]}:50051", *access, *arguments)

    def curl(self, path, host, at):
        token = (self.folder / "access/admin.token").read_text().strip()
        flags = ["-sS", "--noproxy", "*", "--cacert", self.folder / "access/cert.pem"]
        headers = ["-H", f"Authorization: Bearer {token}", "-H", f"Host: {host}"]
        return json.loads(output("curl", *flags, *headers, f"https://{self.kubelet.addresses[at]}:8443{path}"))

    def wait_until_ready(self, name="daemon"):
        (pod,) = wait_until(lambda: self.kubelet.running(name))
        port = pod.pod["spec"]["containers"][0]["readinessProbe"]["grpc"]["port"]
        wait_until(lambda: run("hackctl", "--server", f"{self.kubelet.addresses[name]}:{port}", "health").stdout)

    def train(self):
        self.wait_until_ready()
        self.hackctl("dataset", "submit", DEMO, "--name", "d")
        self.hackctl("train", "d", "--detach", *OPTIONS)

    def job(self):
        return json.loads(self.hackctl("--json", "job", "show", 1).stdout)

    def jobs(self):
        return self.api(f"/apis/batch/v1/namespaces/{self.namespace}/jobs")["items"]

    def pods(self, name):
        return self.api(f"{self.core}/pods?labelSelector=app.kubernetes.io/component%3D{name}")["items"]

    def wait_until_tidy(self):
        def own_secrets():
            return [s for s in self.api(f"{self.core}/secrets")["items"] if "ownerReferences" in s["metadata"]]

        wait_until(lambda: not self.jobs() and not self.pods("worker") and not own_secrets())


@pytest.fixture
def release(api, tmp_path):
    return Release(api, tmp_path)


def test_the_defaults_ask_for_a_gpu_and_no_permission(release):
    release.install(values={"image": "hack"})
    (pod,) = wait_until(lambda: release.pods("daemon"))
    assert pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert not pod["spec"]["automountServiceAccountToken"]


@pytest.mark.parametrize("setting", ["daemon.gpu=0", "executor=slurm", "weightsDir=/shared/w", "scoring.replicas=1"])
def test_a_wrong_value_is_refused(setting):
    rendered = run("helm", "template", ROOT / "deploy/chart", "--set=image=hack", f"--set={setting}")
    assert rendered.returncode == 1
    assert setting.partition("=")[0].partition(".")[0] in rendered.stderr


def test_the_daemons_account_can_read_no_secret_and_nothing_elsewhere(api, release):
    release.install()
    token = api(f"{release.core}/serviceaccounts/hack/token", {"spec": {}})["status"]["token"]
    daemon = Api(api.url, api.authority, token)
    assert "items" in daemon(f"{release.core}/pods")
    for path in (f"{release.core}/secrets/hack-tls", f"{release.core}/secrets", "/api/v1/namespaces/default/pods"):
        with pytest.raises(urllib.error.HTTPError, match="Forbidden"):
            daemon(path)


def test_jobs_outlast_an_eviction_a_kill_and_a_new_daemon_and_a_replica_scores(release, local_ranking):
    with release.kubelet as kubelet:
        release.install()
        release.train()
        wait_for_training(release)
        (job,) = release.jobs()
        evicted, killed = kubelet.running("worker")
        kubelet.report(evicted.pod, conditions=[{"type": "DisruptionTarget", "status": "True"}])
        evicted.process.terminate()
        killed.process.kill()
        assert (job["spec"]["completionMode"], job["spec"]["completions"]) == ("Indexed", 4)
        assert killed.pod["spec"]["containers"][0]["resources"]["limits"] == {"memory": "3Gi"}

        (old,) = kubelet.running("daemon")
        release.api(f"{release.core}/pods/{old.pod['metadata']['name']}", method="DELETE")
        assert old.process.wait() == 0
        wait_until(lambda: release.hackctl("health").returncode == 0)
        assert release.hackctl("job", "watch", 1).returncode == 0
        assert release.hackctl("ranking", "d", "--format", "csv").stdout == local_ranking
        log = release.hackctl("job", "logs", 1).stdout
        assert f"going on with Kubernetes Job {job['metadata']['name']}" in log
        assert "goes on from its checkpoint" in log
        release.wait_until_tidy()

        release.hackctl("model", "export", "d", release.folder / "shared/d.hack")
        release.install("scoring.replicas=1", "scoring.models={/shared/d.hack}", "scoring.aliases={prod}")
        release.wait_until_ready("scoring")
        scores = [release.hackctl("score", "d", f"{DEMO}-new", at=at).stdout for at in ("daemon", "scoring")]
        assert scores[0] == scores[1] != ""
        service, model = f"hack-scoring.{release.namespace}", "/v1/projects/default/models/d@prod"
        assert release.curl(model, service, at="scoring")["model"]["name"].endswith("/d@1")
        assert release.curl(model, "elsewhere.test", at="scoring")["error"]["code"] == 403


def test_the_pods_take_a_runtime_the_workers_environment_and_openshifts_user():
    settings = ["executor=kubernetes", "daemon.runtimeClassName=a", "workers.runtimeClassName=b", "workers.env.X=1"]
    chart = ["helm", "template", ROOT / "deploy/chart", "--set=image=hack", *(f"--set={s}" for s in settings)]
    rendered = output(*chart)
    worker = json.loads(json.loads(re.search("pod.json: (.*)", rendered)[1]))["spec"]
    assert (worker["runtimeClassName"], worker["containers"][0]["env"]) == ("b", [{"name": "X", "value": "1"}])
    assert 'runtimeClassName: "a"' in rendered
    openshift = "--api-versions=security.openshift.io/v1"
    for flags, is_fixed in [
        ([], True),
        (["--set=assignedUser=true"], False),
        ([openshift], False),
        ([openshift, "--set=assignedUser=false"], True),
    ]:
        assert ("10001" in output(*chart, *flags)) == is_fixed


def test_the_api_server_takes_the_ingresses_and_the_daemon_answers_to_their_host(release):
    with release.kubelet:
        release.install("ingress.grpcHost=grpc.test", "ingress.httpHost=app.test", "ingress.className=nginx")
        ingresses = release.api(f"/apis/networking.k8s.io/v1/namespaces/{release.namespace}/ingresses")["items"]
        protocol = "nginx.ingress.kubernetes.io/backend-protocol"
        assert {each["spec"]["rules"][0]["host"]: each["metadata"]["annotations"][protocol] for each in ingresses} == {
            "grpc.test": "GRPCS",
            "app.test": "HTTPS",
        }
        release.wait_until_ready()
        assert "version" in release.curl("/v1/status", "app.test", at="daemon")


def test_a_gateway_gets_a_route_to_each_port():
    settings = [
        "image=hack",
        "gateway.host=hack.test",
        "gateway.grpcParentRefs[0].name=g",
        "gateway.httpParentRefs[0].name=h",
    ]
    rendered = output("helm", "template", "hack", ROOT / "deploy/chart", *(f"--set={s}" for s in settings))
    routes = re.findall(r'kind: TLSRoute.*?"name":"(\w)".*?name: hack, port: (\d+)', rendered, re.DOTALL)
    assert routes == [("g", "50051"), ("h", "8443")]


def wait_for_training(release):
    wait_until(lambda: (progress := release.job()["progress"])["stage"] == "fit" and progress["fraction"] > 0.08)


def test_a_pod_on_a_lost_node_is_replaced_while_it_stays_terminating(release, local_ranking):
    with release.kubelet as kubelet:
        release.install("workers.max=2", "daemon.args={--checkpoint-seconds=0.1,--worker-silence=8}")
        release.train()
        wait_for_training(release)
        lost = kubelet.lose(kubelet.running("worker")[0])
        assert release.hackctl("job", "watch", 1).returncode == 0
        assert release.hackctl("ranking", "d", "--format", "csv").stdout == local_ranking
        assert "it was silent for 8 s" in release.hackctl("job", "logs", 1).stdout
        assert "deletionTimestamp" in release.api(f"{release.core}/pods/{lost}")["metadata"]


def test_an_outage_past_the_workers_patience_uses_up_no_retries(release, local_ranking):
    with release.kubelet as kubelet:
        release.install("workers.max=2", "daemon.args={--checkpoint-seconds=0.1,--worker-patience=3}")
        release.train()
        wait_for_training(release)
        kubelet.runs_daemon = False
        (daemon,) = kubelet.running("daemon")
        release.api(f"{release.core}/pods/{daemon.pod['metadata']['name']}", method="DELETE")
        conditions = wait_until(lambda: release.jobs()[0]["status"].get("conditions"))
        assert conditions[0]["reason"] == "PodFailurePolicy"
        wait_until(lambda: not kubelet.running("worker"))
        kubelet.runs_daemon = True
        release.wait_until_ready()
        assert release.hackctl("job", "watch", 1).returncode == 0
        assert release.hackctl("ranking", "d", "--format", "csv").stdout == local_ranking
        assert "a worker gave up waiting for the daemon" in release.hackctl("job", "logs", 1).stdout


def test_the_reason_for_waiting_shows_and_cancel_reaches_kubernetes(release):
    with release.kubelet as kubelet:
        release.install("workers.gpu=true")
        release.train()
        # The stages before this one need no GPU, so the node runs them.
        pod = wait_until(lambda: [pod for pod in release.pods("worker") if "-fit-" in pod["metadata"]["name"]])[0]
        assert pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
        cause = {"reason": "Unschedulable", "message": "Insufficient nvidia.com/gpu"}
        kubelet.report(pod, conditions=[{"type": "PodScheduled", "status": "False", **cause}])
        wait_until(lambda: cause["message"] in release.hackctl("job", "show", 1).stdout)
        release.hackctl("job", "cancel", 1)
        release.wait_until_tidy()


def test_a_quota_that_refuses_pods_shows(release):
    with release.kubelet:
        release.install()
        release.wait_until_ready()
        release.api(f"{release.core}/resourcequotas", {"metadata": {"name": "one"}, "spec": {"hard": {"pods": "1"}}})
        wait_until(lambda: release.api(f"{release.core}/resourcequotas/one")["status"].get("used"))
        release.train()
        wait_until(lambda: "exceeded quota" in (release.job()["progress"]["waiting"] or ""))


def test_the_reason_for_failing_shows(release):
    with release.kubelet as kubelet:
        kubelet.runs_workers = False
        release.install()
        release.train()

        def has_failed():
            end = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
            for pod in release.pods("worker"):
                kubelet.report(pod, phase="Failed", containerStatuses=[{"name": "worker", "state": end}])
            return release.job()["error"]

        assert "OOMKilled; raise hackd --worker-memory" in wait_until(has_failed)
        release.wait_until_tidy()

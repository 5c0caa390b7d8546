"""Stands in for a node: runs each pod of a namespace as a process, from its spec, and reports how it ends.

Volumes become folders and each Deployment gets an address on loopback, and the arguments are rewritten to match.
"""

import base64
import os
import random
import re
import subprocess
import threading
import urllib.error
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

SLOTS = 2  # for workers


@dataclass
class Container:
    pod: dict
    process: subprocess.Popen


def component(pod):
    return pod["metadata"]["labels"]["app.kubernetes.io/component"]


class Kubelet:
    def __init__(self, api, namespace, folder):
        self._api, self._folder, self._namespace = api, folder, namespace
        self._core = f"/api/v1/namespaces/{namespace}"
        network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self.addresses = {"daemon": f"{network}.1", "scoring": f"{network}.2", "worker": ""}
        self.runs_workers = self.runs_daemon = True
        self._containers = {}
        self._seen = set()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for container in self._containers.values():
            container.process.kill()
            container.process.wait()

    def running(self, name):
        return [each for each in list(self._containers.values()) if component(each.pod) == name]

    def lose(self, container):
        """As with its node, nothing more is heard of it. Returns its name."""
        name = container.pod["metadata"]["name"]
        # No node holds a pod here, so a finalizer keeps it from going.
        self._api(
            f"{self._core}/pods/{name}",
            {"metadata": {"finalizers": ["test/lost-node", *container.pod["metadata"]["finalizers"]]}},
            "PATCH",
        )
        del self._containers[name]
        container.process.kill()
        container.process.wait()
        return name

    def report(self, pod, **status):
        with suppress(urllib.error.HTTPError):  # it may have been deleted
            self._api(f"{self._core}/pods/{pod['metadata']['name']}/status", {"status": status}, "PATCH")

    def _serve(self):
        while not self._stop.wait(0.2):
            pods = {pod["metadata"]["name"]: pod for pod in self._api(f"{self._core}/pods")["items"]}
            for name, container in list(self._containers.items()):
                if container.process.poll() is not None and name in self._containers:
                    self._end(self._containers.pop(name))
                elif name not in pods or "deletionTimestamp" in pods[name]["metadata"]:
                    container.process.terminate()
            for name, pod in pods.items():
                if name not in self._seen and self._has_room(pod):
                    with suppress(urllib.error.HTTPError):  # its Secret may not be there yet
                        self._containers[name] = Container(pod, self._start(pod))
                        self._seen.add(name)
                        self.report(pod, phase="Running")

    def _has_room(self, pod):
        is_worker = component(pod) == "worker"
        wants_gpu = "nvidia.com/gpu" in pod["spec"]["containers"][0].get("resources", {}).get("limits", {})
        if is_worker and (not self.runs_workers or wants_gpu):
            return False
        if component(pod) == "daemon" and not self.runs_daemon:
            return False
        return len(self.running(component(pod))) < (SLOTS if is_worker else 1)

    def _end(self, container):
        code = container.process.returncode
        end = {
            "exitCode": 128 - code if code < 0 else code,
            "reason": "Error" if code else "Completed",
            "finishedAt": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        status = {"name": component(container.pod), "state": {"terminated": end}}
        self.report(container.pod, phase="Failed" if code else "Succeeded", containerStatuses=[status])

    def _secret(self, name):
        data = self._api(f"{self._core}/secrets/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def _volume(self, pod, volume):
        name, files = f"{pod['metadata']['name']}-{volume['name']}", {}
        if "persistentVolumeClaim" in volume:
            name = volume["persistentVolumeClaim"]["claimName"]
        elif "secret" in volume:
            files = self._secret(volume["secret"]["secretName"])
        elif "configMap" in volume:
            files = self._api(f"{self._core}/configmaps/{volume['configMap']['name']}")["data"]
        elif "projected" in volume:
            account = f"{self._core}/serviceaccounts/{pod['spec']['serviceAccountName']}"
            token = self._api(f"{account}/token", {"spec": {}})["status"]["token"]
            files = {"token": token, "ca.crt": self._api.authority.read_text(), "namespace": self._namespace}
        (self._folder / name).mkdir(exist_ok=True)
        for file, text in files.items():
            (self._folder / name / file).write_text(text)
        return str(self._folder / name)

    def _start(self, pod):
        (container,) = pod["spec"]["containers"]
        volumes = {volume["name"]: self._volume(pod, volume) for volume in pod["spec"]["volumes"]}
        places = {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}
        env = {"HACKD_KUBERNETES_ACCOUNT": places.get("/var/run/secrets/kubernetes.io/serviceaccount", "")}
        for source in container.get("envFrom", []):
            env |= self._secret(source["secretRef"]["name"])
        for variable in container.get("env") or []:
            field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
            env[variable["name"]] = pod["metadata"]["annotations"][field.split("'")[1]] if field else variable["value"]
        places |= {f"$({name})": value for name, value in env.items()}
        places |= {"0.0.0.0": self.addresses[component(pod)], "https://kubernetes.default.svc": self._api.url}
        for service in self._api(f"{self._core}/services")["items"]:
            target = service["spec"]["selector"]["app.kubernetes.io/component"]
            places[f"{service['metadata']['name']}.{self._namespace}.svc"] = self.addresses[target]
        pattern = re.compile("|".join(map(re.escape, places)))
        arguments = [pattern.sub(lambda found: places[found[0]], argument) for argument in container["args"]]
        with (self._folder / f"{pod['metadata']['name']}.log").open("w") as log:
            return subprocess.Popen(["hackd", *arguments], env=os.environ | env, stderr=log)

"""The built binaries, a sandbox, and the plugin driven as the engine would."""

import json
import os
import subprocess
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.json_format import MessageToDict, ParseDict
from pulumi.runtime.proto import provider_pb2 as protocol
from pulumi.runtime.proto.provider_pb2_grpc import ResourceProviderStub

ROOT = Path(__file__).parent.parent
PLUGIN = ROOT / "target" / os.environ.get("BENCH_PROFILE", "release") / "pulumi-resource-flotilla"
INSTANT = 1_000_000
MB = 1e6

Json = dict[str, Any]


def table(title: str, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    columns = list(header)
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def channel(address: str) -> grpc.Channel:
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    return grpc.insecure_channel(address, options)


def peak_memory(pid: int) -> float:
    """The most bytes that a running process has had resident."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


@contextmanager
def running(command: list[Any], env: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Gives a server's process ID and its first line."""
    with subprocess.Popen(
        command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        try:
            yield process.pid, process.stdout.readline().strip()
        finally:
            process.terminate()


class Sandbox:
    def __init__(self, url: str) -> None:
        self.url = url
        self.env: dict[str, str] = {"PATH": os.environ["PATH"], **self.call("/environment")["set"]}

    def call(self, path: str, body: Json | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": "application/json"}
        )
        with direct.open(request) as answer:
            return json.load(answer)


@contextmanager
def sandbox(module: str, *tools: Path) -> Iterator[Sandbox]:
    """`tools` are folders to put first on its PATH."""
    binary = PLUGIN.with_name("flotilla-sandbox")
    idle = ["sh", "-c", "echo $FLOTILLA_SANDBOX_URL; exec sleep 3600"]
    command = [binary, "run", "--only", module, "--speed", str(INSTANT), "--", *idle]
    path = os.pathsep.join([*map(str, tools), os.environ["PATH"]])
    with running(command, {"PATH": path}) as (_, url):
        yield Sandbox(url)


class Plugin:
    def __init__(self, pid: int, port: str) -> None:
        self.pid, self.port = pid, port
        self.rpc = ResourceProviderStub(channel(f"127.0.0.1:{port}"))
        self.rpc.Configure(protocol.ConfigureRequest())

    def check(self, token: str, inputs: Json) -> Json:
        request = {"urn": urn(token), "news": inputs}
        checked = self.rpc.Check(
            ParseDict(request, protocol.CheckRequest(randomSeed=os.urandom(8)))
        )
        assert not checked.failures, checked.failures
        return MessageToDict(checked.inputs)

    def create(self, token: str, inputs: Json) -> Json:
        """Gives what state would hold."""
        inputs = self.check(token, inputs)
        request = {"urn": urn(token), "properties": inputs}
        created = self.rpc.Create(ParseDict(request, protocol.CreateRequest()))
        return {"urn": urn(token), "inputs": inputs, **MessageToDict(created)}

    def refresh(self, state: Json) -> None:
        self.rpc.Read(ParseDict(state, protocol.ReadRequest()))

    def delete(self, state: Json) -> None:
        # This starts a new run, since no run deletes an object that it has just made.
        self.rpc.Configure(protocol.ConfigureRequest())
        request = state | {"old_inputs": state["inputs"]}
        self.rpc.Delete(ParseDict(request, protocol.DeleteRequest(), ignore_unknown_fields=True))

    def update(self, token: str, state: Json, inputs: Json) -> None:
        request = {
            "id": state["id"],
            "urn": state["urn"],
            "olds": state["properties"],
            "old_inputs": state["inputs"],
            "news": self.check(token, inputs),
        }
        assert self.rpc.Diff(ParseDict(request, protocol.DiffRequest())).diffs
        self.rpc.Update(ParseDict(request, protocol.UpdateRequest()))

    def oks_cluster(self) -> str:
        """Makes a project and a cluster, and gives the cluster's ID."""
        project = {"cidr": "10.50.0.0/16", "region": "eu-west-2"}
        cluster = {
            "projectId": self.create("outscale:OksProject", project)["id"],
            "version": "1.33",
            "cidrPods": "10.91.0.0/16",
            "cidrService": "10.92.0.0/16",
            "adminWhitelists": ["203.0.113.7"],
        }
        return str(self.create("outscale:OksCluster", cluster)["id"])

    def qovery_environment(self, organization: str) -> Json:
        """Makes what a container needs, and gives a container's inputs."""

        def make(kind: str, /, **inputs: str) -> str:
            return str(self.create(f"qovery:{kind}", inputs)["id"])

        role = "arn:aws:iam::123456789012:role/qovery"
        cluster = make(
            "Cluster",
            organizationId=organization,
            credentialsId=make("AwsCredentials", organizationId=organization, roleArn=role),
            cloudProvider="AWS",
            region="eu-west-3",
            instanceType="T3A_MEDIUM",
        )
        project = make("Project", organizationId=organization)
        registry = {"kind": "DOCKER_HUB", "url": "https://docker.io"}
        return {
            "environmentId": make("Environment", projectId=project, clusterId=cluster),
            "registryId": make("ContainerRegistry", organizationId=organization, **registry),
            "imageName": "example/web",
            "tag": "1",
            "healthchecks": {},
        }


@contextmanager
def plugin(box: Sandbox) -> Iterator[Plugin]:
    with running([PLUGIN], box.env) as (pid, port):
        yield Plugin(pid, port)


def urn(token: str) -> str:
    return f"urn:pulumi:bench::bench::flotilla:{token}::bench"

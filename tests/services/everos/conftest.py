"""Starts EverOS, Everkeep and a scripted model as processes, each on a free loopback port."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

EVEROS = os.environ["EVEROS_BIN"]
EVERKEEP = ["deno", "run", "-A", str(Path(__file__).parents[3] / "main.ts")]
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(check, seconds=90):
    """Retries `check` until it stops failing."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class Server:
    def __init__(self, port, process):
        self.port, self.process = port, process

    def request(self, path, body=None, content_type="application/json"):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", data, {"content-type": content_type})
        with OPENER.open(request, timeout=60) as response:
            return json.load(response)

    def call(self, verb, **body):
        return self.request(f"/api/v2/memory/{verb}", body)["data"]

    def remember(self, session_id, messages, **scope):
        self.call("add", session_id=session_id, messages=messages, **scope)
        return self.call("flush", session_id=session_id, **scope)["status"]

    def upload(self, title, text):
        parts = {'name="title"': title, 'name="file"; filename="notes.md"\r\nContent-Type: text/markdown': text}
        form = "".join(f"--cut\r\nContent-Disposition: form-data; {head}\r\n\r\n{value}\r\n" for head, value in parts.items())
        self.request("/api/v2/knowledge/documents", f"{form}--cut--\r\n".encode(), "multipart/form-data; boundary=cut")

    def documents(self):
        listed = self.request("/api/v2/knowledge/documents")["data"]["documents"]
        return [self.request(f"/api/v2/knowledge/documents/{item['doc_id']}")["data"] for item in listed]

    def listed(self, kind, **owner):
        return self.call("get", memory_type=kind, page_size=100, **owner)[f"{kind}s"]


@contextmanager
def serving(command_for, probe, environment=None):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    process = subprocess.Popen([str(word) for word in command_for(port)], env={**os.environ, **(environment or {})})
    try:
        server = Server(port, process)
        eventually(lambda: process.poll() is not None or server.request(probe), seconds=240)
        assert process.poll() is None, "The server did not start"
        yield server
    finally:
        process.kill()
        process.wait()


def everos_on(root, model):
    provider = {"BASE_URL": f"http://127.0.0.1:{model.port}/everos", "API_KEY": "scripted", "MODEL": "scripted"}
    sections = ["LLM", "EMBEDDING", "RERANK", "MULTIMODAL", "DECIDER"]
    settings = {f"EVEROS_{section}__{key}": value for section in sections for key, value in provider.items()}
    settings |= {"EVEROS_RERANK__PROVIDER": "vllm", "EVEROS_EMBEDDING__DIM": "384", "EVEROS_ROOT": str(root)}
    if not (root / "everos.toml").exists():
        subprocess.run([EVEROS, "init", "--root", root], check=True)
    return serving(lambda port: [EVEROS, "server", "start", "--host", "127.0.0.1", "--port", port], "/health", settings)


def everkeep_on(root, model):
    llm = {"BASE_URL": f"http://127.0.0.1:{model.port}/everkeep", "API_KEY": "scripted", "MODEL": "scripted"}
    return serving(
        lambda port: [*EVERKEEP, "server", "start", "--root", root, "--port", port],
        "/health",
        {f"EVEROS_LLM__{key}": value for key, value in llm.items()},
    )


@pytest.fixture(scope="session")
def model():
    with serving(lambda port: ["deno", "run", "-A", Path(__file__).with_name("model.ts"), port], "/idle") as server:
        yield server

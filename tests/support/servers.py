"""The real command, in a process of its own."""

import json
import subprocess
import sys
from contextlib import contextmanager

import httpx

REPLAY = [sys.executable, "-m", "replay"]


@contextmanager
def serving(snapshot_path, *options):
    """Yields a client whose base URL is a running `replay serve`."""
    command = [*REPLAY, "serve", "--snapshot", snapshot_path, "--port", "0", "--json", *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.get("/healthz").raise_for_status()
                yield client
        finally:
            server.terminate()


def base_url(client):
    return str(client.base_url).rstrip("/")

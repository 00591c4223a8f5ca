"""The real command, in a process of its own."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx

REPLAY = [sys.executable, "-m", "replay"]


@contextmanager
def serving(snapshot_path, *options, prefix=()):
    """Yields a client whose base URL is a running `replay serve`."""
    command = [*prefix, *REPLAY, "serve", "--snapshot", snapshot_path, "--port", "0", "--json", *options]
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


async def fetch(reader, writer, target):
    """The status and body of one GET. httpx would be the slower party with hundreds of connections."""
    writer.write(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    head = await reader.readuntil(b"\r\n\r\n")
    if length := re.search(rb"(?i)\ncontent-length: (\d+)", head):
        return int(head[9:12]), await reader.readexactly(int(length[1]))
    chunks = []
    while size := int(await reader.readline(), 16):
        chunks.append((await reader.readexactly(size + 2))[:-2])
    await reader.readline()
    return int(head[9:12]), b"".join(chunks)


def fetch_all(port, plans):
    """Opens a connection for each plan, a list of targets, and then runs them all at once."""

    async def follow(plan, reader, writer):
        with closing(writer):
            return [await fetch(reader, writer, target) for target in plan]

    async def run():
        connections = [await asyncio.open_connection("127.0.0.1", port, limit=1 << 24) for _ in plans]
        return await asyncio.gather(*(follow(plan, *each) for plan, each in zip(plans, connections, strict=True)))

    return asyncio.run(run())

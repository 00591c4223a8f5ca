"""Scripted models and small runs on the bundled web."""

import json
import random

from click.testing import CliRunner

import replay
from replay import runs
from replay.cli import main
from replay.demo import EXAMPLE_ANSWERS, TASKS
from tests.support.model_server import ModelServer

RESULTS = ("responses.jsonl", "scores.jsonl", "evidence.jsonl", "summary.json", "summary.csv", "report.html")
DEMO_TASKS = replay.load_tasks(TASKS)
LIGHTS, RESERVOIRS = DEMO_TASKS["demo_en_lighthouses"], DEMO_TASKS["demo_zh_reservoirs"]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


LIGHTS_ANSWER, RESERVOIRS_ANSWER = (line["response"] for line in lines(EXAMPLE_ANSWERS))


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "c1", "type": "function", "function": function}]}


def tool_results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def fickle(request):
    """Delegates if it can, searches, opens a page and answers, never twice in the same words."""
    step, nonce = len(tool_results(request)), random.randrange(10**9)
    is_chinese = not request["messages"][0]["content"].isascii()
    if step == 0 and any(tool["function"]["name"] == "delegate" for tool in request["tools"]):
        return call("delegate", tasks=["the first half", "the second half"])
    if step == 0:
        return call("search", query=f"{'水库' if is_chinese else 'lighthouses'} {nonce}")
    if step == 1:
        return call("open", url="https://lights.example/lighthouses/north-tolsk")
    return f"Note {nonce}.\n\n{RESERVOIRS_ANSWER if is_chinese else LIGHTS_ANSWER}"


def run_scripted(script, snapshot, out, tasks=(LIGHTS,), **options):
    """Returns the summary and the requests that the model got."""
    with ModelServer(script) as server:
        model = runs.ModelSettings("scripted", base_url=server.url, retries=0)
        options = {"warn": lambda _: None, **options}
        return runs.run(tasks, snapshot=snapshot, out=out, model=model, **options), server.requests


def trajectory(out, task=LIGHTS):
    return json.loads((out / "trajectories" / f"{task.instance_id}.0.json").read_bytes())


def results(out):
    return {name: (out / name).read_bytes() for name in RESULTS}


def cli(*arguments, **environment):
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)

import sys
from contextlib import suppress
from functools import partial

import pytest

from replay import UsageError, runs
from replay.demo import TASKS
from tests.support.model_server import ModelServer
from tests.support.runs import LIGHTS, RESERVOIRS, cli, lines, run_scripted, trajectory

AGENT = """
from pathlib import Path
Path("imported").touch()

def answer(query, tools, model):
    return model.chat([{"role": "user", "content": tools.search(query)}], seed=1)["content"]
"""


@pytest.mark.parametrize("name", ["own_agent.py:answer", "own_agent:answer"])
def test_a_rerun_imports_an_agent_only_when_the_user_names_it(demo_snapshot, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("REPLAY_SNAPSHOT", str(demo_snapshot.path))
    (tmp_path / "own_agent.py").write_text(AGENT)
    with ModelServer(["mine"]) as server:
        options = ["--agent", name, "--model", "m", "--base-url", server.url, "--out", "run"]
        assert cli("run", "--tasks", TASKS, "--task", LIGHTS.instance_id, *options).exit_code == 0
    assert (server.requests[0]["model"], server.requests[0]["seed"]) == ("m", 1)
    assert lines(tmp_path / "run/responses.jsonl")[0]["response"] == "mine"
    del sys.modules["own_agent"]
    (tmp_path / "imported").unlink()
    refused = cli("rerun", "run")
    assert refused.exit_code == 2 and "own_agent:answer" in refused.stderr and not (tmp_path / "imported").exists()
    assert "identical" in cli("rerun", "run", "--agent", name).stdout
    del sys.modules["own_agent"]


def test_an_agent_cannot_hide_a_miss_by_catching_it(demo_snapshot, tmp_path):
    def asks(words):
        def agent(query, tools, model):
            with suppress(Exception):
                model.chat([{"role": "user", "content": words}])
            return "the same"

        return agent

    run_scripted(["ok"], demo_snapshot, tmp_path, agent=asks("one"), stage="infer")
    assert 'was "one", now "two"' in runs.rerun(tmp_path, snapshot=demo_snapshot, agent=asks("two")).difference


def test_own_agents_can_delegate(demo_snapshot, tmp_path):
    def member(query, tools, model):
        return model.chat([{"role": "user", "content": query}])["content"]

    def lead(query, tools, model):
        return " ".join(tools.delegate(["a", "b"], member) + tools.delegate(["c"], member))

    run_scripted(lambda request: request["messages"][0]["content"].upper(), demo_snapshot, tmp_path, agent=lead)
    assert trajectory(tmp_path)["response"] == "A B C" and trajectory(tmp_path)["agents"][-1]["path"] == "0.2"
    assert runs.rerun(tmp_path, snapshot=demo_snapshot, agent=lead).identical


def test_budgets_bind_an_agent_that_ignores_them(demo_snapshot, tmp_path):
    def endless(query, tools, model):
        while True:
            model.chat([{"role": "user", "content": query}])

    summary, requests = run_scripted(["ok"], demo_snapshot, tmp_path, agent=endless, max_steps=3, stage="infer")
    assert (len(requests), summary["overall"]["failed"]) == (3 + 2, 1)


def test_table_reader_answers_with_what_it_has_when_its_steps_run_out(demo_snapshot, tmp_path):
    runs.run([LIGHTS], snapshot=demo_snapshot, out=tmp_path, model="table-reader", max_steps=4, stage="infer")
    ended = trajectory(tmp_path)
    assert (ended["stop"], ended["usage"]["tool_calls"]) == ("steps", 4) and "ran out" in ended["response"]


def test_a_crash_fails_one_trial_and_its_traceback_stays_out_of_the_results(demo_snapshot, tmp_path):
    def brittle(query, tools, model):
        return "fine" if query.isascii() else {}[object()]

    with pytest.warns(UserWarning, match="errors.log"):
        summary = runs.run([RESERVOIRS, LIGHTS], snapshot=demo_snapshot, out=tmp_path, agent=brittle)
    assert summary["overall"]["stops"] == {"answered": 1, "failed": 1}
    assert "in brittle" in (tmp_path / "errors.log").read_text()
    assert runs.rerun(tmp_path, snapshot=demo_snapshot, agent=brittle).identical


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (lambda query, tools, model: None, "as text"),
        (lambda query, tools, model: model.chat([]), "Add --model"),
        (lambda query, tools, model: tools.search({query}), "`query` must be"),
        (lambda query, tools, model: tools.delegate([2020], lambda *_: ""), "each of them text"),
    ],
)
def test_a_misused_interface_is_explained(demo_snapshot, tmp_path, agent, cause):
    with pytest.warns(UserWarning, match=cause):
        runs.run([LIGHTS], snapshot=demo_snapshot, out=tmp_path, agent=agent)
    assert runs.rerun(tmp_path, snapshot=demo_snapshot, agent=agent).identical


def test_a_partial_is_known_by_its_function(demo_snapshot, tmp_path):
    def one(word, query, tools, model):
        return word

    def other(word, query, tools, model):
        return word.upper()

    runs.run([LIGHTS], snapshot=demo_snapshot, out=tmp_path, agent=partial(one, "a"), stage="infer")
    with pytest.raises(UsageError, match=r"agent: was .*one.*other"):
        runs.run([LIGHTS], snapshot=demo_snapshot, out=tmp_path, agent=partial(other, "a"), stage="infer")


def test_an_agent_of_the_wrong_shape_is_refused(demo_snapshot, tmp_path):
    with pytest.raises(UsageError, match="three arguments"):
        runs.run([LIGHTS], snapshot=demo_snapshot, out=tmp_path, agent=lambda query: "")

"""Short ways to write small tasks and answers."""

from replay_harness.tasks import task_from_record


def markdown(*rows):
    """A fenced table from rows written as "a|b"; the first is the header."""
    header, *body = (f"| {' | '.join(row.split('|'))} |" for row in rows)
    return "\n".join(["```markdown", header, "|" + "---|" * (rows[0].count("|") + 1), *body, "```"])


def task_record(*rows, key="k", **fields):
    """A task in the simple form, from rows written as for `markdown`."""
    header, *body = (row.split("|") for row in rows)
    return {"query": "List them.", "gold": [dict(zip(header, row, strict=True)) for row in body], "key": key, **fields}


def make_task(*rows, **fields):
    return task_from_record(task_record(*rows, **fields))


def task_with_metrics(gold_rows, metrics, preprocess="norm_str", criterion=None):
    """A task of columns k and v in WideSearch's form, with these rules for v."""
    pipeline = {
        "k": {"metric": ["exact_match"], "preprocess": ["norm_str"]},
        "v": {"metric": metrics, "preprocess": [preprocess], "criterion": criterion},
    }
    return make_task(
        "k|v", *gold_rows, evaluation={"required": ["k", "v"], "unique_columns": ["k"], "eval_pipeline": pipeline}
    )


def headline(score):
    """Success, row F1 and item F1."""
    return score.score, round(score.f1_by_row, 3), round(score.f1_by_item, 3)

"""Large corpora of generated text: words by Zipf's law, the commonest of them English stop words."""

import itertools
import json
import random
import re
import shutil
from pathlib import Path

from tests.bench.measuring import ask, percentiles, run, search_target, seconds, serve
from tests.support.servers import REPLAY

WORDS_PER_DOCUMENT = 120
STOP_WORDS = ["the", "of", "and", "in", "to", "a", "is", "was", "for", "on", "as", "by", "with", "that", "from", "at"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
COINED = ("".join(each) for length in (2, 3, 4) for each in itertools.product(SYLLABLES, repeat=length))
VOCABULARY = [*STOP_WORDS, *itertools.islice(COINED, 300_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
COMMON = VOCABULARY[len(STOP_WORDS) :][:40]


def sizes(corpus):
    for count in corpus.options.documents:
        source, out = corpus.scratch / "generated.jsonl", corpus.scratch / "generated"
        generate(source, count)
        cost = run(*REPLAY, "index", source, "--out", out, "--workers", 2)
        size = sum(path.stat().st_size for path in out.rglob("*")) / count
        yield (
            f"{count:,} documents: {cost.wall:.0f} s, {cost.cpu:.0f} CPU s, largest process "
            f"{cost.peak_megabytes:,.0f} MB, {size:,.0f} bytes a document"
        )
        yield from searches(out)
        shutil.rmtree(out)


def searches(snapshot):
    choices = random.Random(1)
    kinds = {
        "5 words as in the text": lambda: words(choices, 5),
        "3 of the 40 commonest": lambda: choices.sample(COMMON, 3),
        "3 stop words alone": lambda: choices.sample(STOP_WORDS, 3),
    }
    with serve(snapshot) as server:
        own = int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1024
        yield f"  first reply after {server.start_seconds:.2f} s, with {own:.0f} MB of the server's own memory"
        for name, make in kinds.items():
            targets = {search_target(" ".join(make())) for _ in range(200)}
            yield f"  {name}: {percentiles(seconds(ask, server.port, [target]) for target in targets)}"


def generate(path, count):
    choices = random.Random(0)
    with path.open("w") as file:
        for number in range(count):
            text = words(choices, WORDS_PER_DOCUMENT)
            sentences = (" ".join(text[at : at + 15]).capitalize() for at in range(0, len(text), 15))
            url, title = f"https://site{number % 1000}.example/{number}", " ".join(words(choices, 4))
            print(json.dumps({"url": url, "title": title, "text": ". ".join(sentences) + "."}), file=file)


def words(choices, count):
    return choices.choices(VOCABULARY, cum_weights=ZIPF, k=count)

"""The top ten with snippets, beside the baseline and beside libraries that only rank."""

from functools import partial

import bm25s
import Stemmer
import tantivy

from tests.bench.measuring import ROUNDS, ask, rates, search_target, serve

QUERIES_PER_ROUND = 400


def top_ten(corpus):
    def rounds():
        return [corpus.new_queries(QUERIES_PER_ROUND) for _ in range(ROUNDS)]

    searchers = [corpus.snapshot.search, bm25s_searcher(corpus.texts), tantivy_searcher(corpus.texts)]
    own, *others = rates([lambda queries, each=each: list(map(each, queries)) for each in searchers], rounds())
    yield f"in process, with snippets: {own:,.0f} a second"
    for name, rate in zip(("bm25s", "bare tantivy"), others, strict=True):
        yield f"{name} in process, ranking only: {rate:,.0f} a second: {own / rate:.2f} times"
    assert corpus.baseline_build
    with serve(corpus.snapshot.path) as server, serve(corpus.scratch / "baseline", 1, corpus.baseline) as plain:
        targets = [list(map(search_target, queries)) for queries in rounds()]
        own, baseline = rates([partial(ask, server.port), partial(ask, plain.port)], targets)
    yield f"over HTTP: {own:,.0f} a second, baseline {baseline:,.0f}: {own / baseline:.1f} times"


def bm25s_searcher(texts):
    tokenize = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("english"), show_progress=False)
    index = bm25s.BM25()
    index.index(tokenize(texts), show_progress=False)
    return lambda query: index.retrieve(tokenize(query), k=10, show_progress=False)


def tantivy_searcher(texts):
    index = tantivy.Index(tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem").build())
    writer = index.writer(1 << 30, num_threads=1)
    for text in texts:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()
    return lambda query: searcher.search(index.parse_query_lenient(query, ["text"])[0], 10, count=False)

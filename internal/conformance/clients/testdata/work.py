"""Works with elasticsearch-py against an empty node: work.py URL [USER PASSWORD]."""

import sys
from collections.abc import Callable
from typing import Any

from elasticsearch import ApiError, AuthenticationException, ConflictError, Elasticsearch, NotFoundError, helpers

BOOKS = 600
GENRES = ("crime", "travel", "poetry")


def book(n: int) -> dict[str, Any]:
    return {"title": f"Volume {n} of “{GENRES[n % 3]}”", "genre": GENRES[n % 3], "pages": n, "isbn": 2**60 + n}


def equal(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r:.1000}, want {want!r:.1000}")


def raises(kind: type[ApiError], call: Callable[[], object]) -> ApiError:
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")


def load(es: Elasticsearch) -> None:
    properties = {"title": {"type": "text"}, "genre": {"type": "keyword"}, "pages": {"type": "integer"}}
    template = {"settings": {"number_of_shards": 2}, "mappings": {"properties": properties}, "aliases": {"books": {}}}
    es.indices.put_index_template(name="books", index_patterns=["books-*"], template=template)
    actions = ({"_index": "books-1", "_id": str(n), "_source": book(n)} for n in range(BOOKS))
    equal(helpers.bulk(es, actions, chunk_size=250, refresh=True), (BOOKS, []))
    equal(es.indices.get_mapping(index="books")["books-1"]["mappings"]["properties"], properties | {"isbn": {"type": "long"}})

    bad = [{"_index": "books", "_op_type": "create", "_id": "1", "pages": 1}, {"_index": "books", "pages": "many"}]
    items = helpers.streaming_bulk(es, bad, raise_on_error=False)
    equal([(ok, result["status"]) for ok, item in items for result in item.values()], [(False, 409), (False, 400)])


def search(es: Elasticsearch) -> None:
    found = es.search(index="books", query={"match": {"title": "poetry"}}, sort=[{"pages": "desc"}], size=1,
                      aggs={"genres": {"terms": {"field": "genre"}}})
    equal(found["hits"]["hits"][0]["_source"], book(BOOKS - 1))
    equal(found["aggregations"]["genres"]["buckets"], [{"key": "poetry", "doc_count": BOOKS // 3}])

    scanned = [(int(hit["_id"]), hit["_source"]) for hit in helpers.scan(es, index="books", size=250)]
    equal(sorted(scanned), [(n, book(n)) for n in range(BOOKS)])
    equal(es.reindex(source={"index": "books"}, dest={"index": "copy"})["created"], BOOKS)
    equal(helpers.reindex(es, "books", "scanned", chunk_size=250, bulk_kwargs={"refresh": True}), (BOOKS, 0))
    equal(es.get(index="scanned", id="7")["_source"], book(7))

    pit, pages, after = es.open_point_in_time(index="books", keep_alive="1m")["id"], list[int](), None
    while hits := es.search(pit={"id": pit}, sort=["pages"], size=250, search_after=after)["hits"]["hits"]:
        pages += [hit["_source"]["pages"] for hit in hits]
        after = hits[-1]["sort"]
    equal(pages, list(range(BOOKS)))
    equal(es.close_point_in_time(id=pit)["succeeded"], True)

    answers = es.msearch(index="books", searches=[{}, {"query": {"range": {"pages": {"lt": 5}}}}, {"index": "missing"}, {}])
    equal([answer["status"] for answer in answers["responses"]], [200, 404])


def write(es: Elasticsearch) -> None:
    old = es.get(index="books", id="7")
    es.update(index="books", id="7", script={"source": "ctx._source.pages += params.n", "params": {"n": 100}})
    stale = raises(ConflictError, lambda: es.index(
        index="books", id="7", document=book(7), if_seq_no=old["_seq_no"], if_primary_term=old["_primary_term"]))
    equal(stale.error, "version_conflict_engine_exception")
    equal([doc.get("_source") for doc in es.mget(index="books", ids=["7", "none"])["docs"]], [book(7) | {"pages": 107}, None])
    equal(es.delete_by_query(index="books", query={"term": {"genre": "crime"}}, refresh=True)["deleted"], BOOKS // 3)
    equal(es.count(index="books")["count"], BOOKS - BOOKS // 3)
    es.indices.delete(index="books-1")
    equal(bool(es.indices.exists(index="books")), False)
    equal(raises(NotFoundError, lambda: es.search(index="books")).error, "index_not_found_exception")


def main(url: str, user: str = "", password: str = "") -> None:
    if user:
        raises(AuthenticationException, Elasticsearch(url).info)
        es = Elasticsearch(url, basic_auth=(user, password), http_compress=True)
    else:  # the client sniffs without its credentials
        es = Elasticsearch(url, sniff_on_start=True)
    equal(es.ping(), True)
    load(es)
    search(es)
    write(es)


if __name__ == "__main__":
    main(*sys.argv[1:])

package documents_test

import "testing"

func TestATemplateMayLeaveTheFieldsOfItsSortToTheRequest(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /_template/t", `{"index_patterns":["a"],"settings":{"sort.field":"n"}}`)
	c.want(400, "PUT /a", "", "error.type=illegal_argument_exception")
	c.want(200, "PUT /a", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	c.want(200, "POST /a/_bulk?refresh", "{\"index\":{}}\n{\"n\":2}\n{\"index\":{}}\n{\"n\":1}\n")
	c.want(200, "GET /a/_search?sort=_doc", "", "hits.hits.0._source.n=1")
	c.want(400, "PUT /a/_settings", `{"sort.order":"desc"}`)
}

func TestNothingIsWrittenAnewFromAPartOfItsSource(t *testing.T) {
	c := start(t)
	c.want(200, "PUT /a", `{"mappings":{"_source":{"excludes":["secret"]}}}`)
	c.want(201, "POST /a/_update/1", `{"doc":{"secret":"word","n":1},"doc_as_upsert":true}`)
	for range 2 { // from the buffer, and from a segment
		c.want(200, "GET /a/_doc/1", "", `_source={"n":1}`)
		c.want(400, "POST /a/_update/1", `{"doc":{"n":2}}`, "error.type=illegal_argument_exception")
		c.want(200, "POST /a/_refresh", "")
	}
	c.want(200, "GET /a/_search?q=secret:word", "", `hits.hits.0._source={"n":1}`)
	c.want(400, "POST /a/_update_by_query", "", "error.type=illegal_argument_exception")
	c.want(400, "POST /_reindex", `{"source":{"index":"a"},"dest":{"index":"b"}}`, "error.type=illegal_argument_exception")
	c.want(200, "POST /_reindex", `{"source":{"index":"a","_source":["n"]},"dest":{"index":"b"}}`, "created=1")
	c.want(200, "POST /a/_delete_by_query?q=n:1", "", "deleted=1")
}

package server_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/server"
)

func Example() {
	node, err := server.Start(context.Background(), server.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = node.Close() }()

	// Any client of Elasticsearch takes node.URL().
	post := func(path, body string) {
		response, err := http.Post(node.URL()+path, "application/json", strings.NewReader(body))
		if err != nil {
			log.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(response.Body)
		fmt.Println(string(text))
	}
	post("/books/_doc/1?refresh&filter_path=result", `{"title": "The Dispossessed"}`)
	post("/books/_search?filter_path=hits.hits._id", `{"query": {"match": {"title": "dispossessed"}}}`)
	// Output:
	// {"result":"created"}
	// {"hits":{"hits":[{"_id":"1"}]}}
}

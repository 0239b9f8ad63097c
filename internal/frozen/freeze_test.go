package frozen

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/internal/cli"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// TestFreeze adds the archive that TEST_FREEZE names. A change to any format needs a new one.
func TestFreeze(t *testing.T) {
	if os.Getenv("TEST_FREEZE") == "" {
		t.Skip("TEST_FREEZE is not set")
	}
	file, err := os.OpenFile(filepath.Join("testdata", os.Getenv("TEST_FREEZE")+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	expect.Success(t, err)
	t.Chdir(t.TempDir())

	plain := searchtest.Synthetic{Seed: 1, Docs: 200, Nested: true,
		Fields: strings.Fields("title body color user tags code serial big sizes level price ratio half cost time instant active address place blob owner")}
	inputs := []input{writeInput(t, "plain", plain.Corpus()), writeInput(t, "types", searchtest.Types(40))}
	for _, in := range inputs {
		in.freezeIndex(t)
		in.build(t, "native", "opensearch-2.19", "opensearch-3.5")
	}
	inputs[0].build(t, "elasticsearch-8.19", "elasticsearch-9.1")
	freezeNode(t, inputs)
	freezeCluster(t, inputs)

	archive := zip.NewWriter(file)
	expect.Success(t, archive.AddFS(os.DirFS(".")))
	expect.Success(t, archive.Close())
	expect.Success(t, file.Close())
}

func writeInput(t *testing.T, name string, c searchtest.Corpus) input {
	var lines []byte
	for i, doc := range c.Docs {
		if !bytes.HasPrefix(doc, []byte(`{"_id"`)) {
			doc = fmt.Appendf(nil, `{"_id":"%d",%s`, i, doc[1:])
		}
		lines = fmt.Appendf(lines, "%s\n", doc)
	}
	expect.Success(t, os.MkdirAll("input", 0o777))
	expect.Success(t, os.WriteFile("input/"+name+".json", c.Body, 0o666))
	expect.Success(t, os.WriteFile("input/"+name+".ndjson", lines, 0o666))
	return readInput(t, name)
}

// write leaves deletes in a commit, and more of them and the last documents only in the translog.
// What it deletes has no field, and so changes no score.
func (in input) write(put func(id, source string), remove func(id string), commit func()) {
	for i, id := range in.ids {
		put(id, in.sources[i])
		switch i {
		case 1:
			put("early", "{}")
			put("late", "{}")
		case len(in.ids) - 20:
			commit()
			remove("early")
		case len(in.ids) - 10:
			commit()
			remove("late")
		}
	}
}

func (in input) freezeIndex(t *testing.T) {
	ctx, live := t.Context(), t.TempDir()
	ix, err := shardsmith.Open(live, &shardsmith.Options{Name: in.name, Config: in.config, CommitInterval: time.Hour})
	expect.Success(t, err)
	must := func(_ any, err error) { expect.Success(t, err) }
	in.write(func(id, source string) { must(ix.Put(ctx, id, shardsmith.JSON(source))) },
		func(id string) { must(ix.Delete(ctx, id)) }, func() { must(nil, ix.Commit(ctx)) })
	expect.Success(t, os.CopyFS("index/"+in.name, os.DirFS(live)))
	must(ix.Snapshot(ctx, shardsmith.Folder("repo/library"), in.name))
	expect.Success(t, ix.Close())
}

func (in input) build(t *testing.T, targets ...string) {
	for _, target := range targets {
		var out bytes.Buffer
		args := strings.Fields(fmt.Sprintf("build --target %s --repo repo/%[1]s --index %s --config input/%[2]s.json input/%[2]s.ndjson", target, in.name))
		if cli.Run(t.Context(), args, nil, &out, &out) != 0 {
			t.Fatal(&out)
		}
	}
}

func freezeNode(t *testing.T, inputs []input) {
	live := t.TempDir()
	fill(servertest.Start(t, server.Options{Data: live, Name: "frozen"}), inputs)
	expect.Success(t, os.CopyFS("node", os.DirFS(live)))
}

func freezeCluster(t *testing.T, inputs []input) {
	node := startCluster(t)
	fill(node, inputs)
	expect.Success(t, node.Close())
	for _, key := range glob(t, "cluster/*/*.pem") { // which each start writes again
		expect.Success(t, os.Remove(key))
	}
}

func fill(node *servertest.Node, inputs []input) {
	for _, in := range inputs {
		path := "/" + in.name
		node.Must("PUT", path, in.config)
		in.write(func(id, source string) { node.Must("PUT", path+"/_doc/"+id, source) },
			func(id string) { node.Must("DELETE", path+"/_doc/"+id, "") }, func() { node.Must("POST", path+"/_flush", "") })
	}
	for _, s := range nodeState {
		node.Must("PUT", s.path, s.body)
	}
}

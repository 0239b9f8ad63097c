package main

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// openSearchVersion is the server that is a peer. Its jars and JDK also make the Lucene peer.
const openSearchVersion = "3.5.0"

// heapSize leaves room for each thread's indexing buffer, and for garbage.
func (b *bench) heapSize() string { return fmt.Sprint(min(2+b.threads, 8), "g") }

func (b *bench) openSearchTool(args ...string) *exec.Cmd {
	return exec.CommandContext(b.ctx, filepath.Join(b.root, "tools", "opensearch"), args...)
}

// compileJava compiles the program in a folder, and returns the command that runs it.
func (b *bench) compileJava(dir, class, jars string) ([]string, error) {
	jdk, err := output(b.openSearchTool("java", openSearchVersion))
	if err != nil {
		return nil, err
	}
	classes := filepath.Join(b.work, dir+"-classes")
	classPath := jars + ":" + classes
	_, err = output(exec.CommandContext(b.ctx, filepath.Join(jdk, "bin", "javac"),
		"-proc:none", "-cp", classPath, "-sourcepath", dir, "-d", classes, filepath.Join(dir, class+".java")))
	return []string{
		filepath.Join(jdk, "bin", "java"),
		"-Xms" + b.heapSize(), "-Xmx" + b.heapSize(), "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages", "-XX:+AlwaysPreTouch",
		"-Xlog:disable", "-Xlog:all=warning:stderr", "--add-modules=jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-cp", classPath, class,
	}, err
}

// luceneJar fetches a module of Lucene, unless it is in the cache.
func (b *bench) luceneJar(module, version string) (string, error) {
	jars, err := cacheDir("jars")
	jar := filepath.Join(jars, "lucene-"+module+"-"+version+".jar")
	if err == nil && !exists(jar) {
		_, err = output(exec.CommandContext(b.ctx, "mvn", "-q", "-B", "dependency:copy",
			"-DoutputDirectory="+jars, "-Dartifact=org.apache.lucene:lucene-"+module+":"+version))
	}
	return jar, err
}

// lucene is one long-lived JVM that runs lucene/Peer.java.
type lucene struct {
	*bench
	*child
	version string
}

// startLucene runs the Lucene that comes with OpenSearch.
func startLucene(b *bench) (*lucene, error) {
	home, err := output(b.openSearchTool("home", openSearchVersion))
	if err != nil {
		return nil, err
	}
	return startPeerClass(b, filepath.Join(home, "lib", "*"))
}

// startLuceneVersion runs any Lucene. OpenSearch's other jars still read JSON, ids and dates for it.
func startLuceneVersion(b *bench, version string) (*lucene, error) {
	home, err := output(b.openSearchTool("home", openSearchVersion))
	core, coreErr := b.luceneJar("core", version)
	analysis, analysisErr := b.luceneJar("analysis-common", version)
	others, globErr := filepath.Glob(filepath.Join(home, "lib", "*.jar"))
	if err := errors.Join(err, coreErr, analysisErr, globErr); err != nil {
		return nil, err
	}
	jars := []string{core, analysis}
	for _, jar := range others {
		switch name := filepath.Base(jar); {
		case strings.HasPrefix(name, "lucene-"):
		case strings.HasPrefix(name, "opensearch-"+openSearchVersion):
			jars = append(jars, filepath.Join(b.work, name))
			if err := copyWithoutCodecs(jars[len(jars)-1], jar); err != nil {
				return nil, err
			}
		default:
			jars = append(jars, jar)
		}
	}
	return startPeerClass(b, strings.Join(jars, ":"))
}

// copyWithoutCodecs copies a jar but for its list of codecs, which another Lucene would fail to load.
func copyWithoutCodecs(to, from string) error {
	jar, err := zip.OpenReader(from)
	if err != nil {
		return err
	}
	return errors.Join(writeSynced(to, func(w *bufio.Writer) (err error) {
		copied := zip.NewWriter(w)
		for _, file := range jar.File {
			if err == nil && !file.Mode().IsDir() && !strings.HasPrefix(file.Name, "META-INF/services/org.apache.lucene.") {
				err = copied.Copy(file)
			}
		}
		return errors.Join(err, copied.Close())
	}), jar.Close())
}

func startPeerClass(b *bench, jars string) (*lucene, error) {
	command, err := b.compileJava("lucene", "Peer", jars)
	if err != nil {
		return nil, err
	}
	jvm, err := startChild(exec.CommandContext(b.ctx, command[0], command[1:]...))
	if err != nil {
		return nil, err
	}
	var reply struct{ Version string }
	if err := jvm.ask(map[string]string{"verb": "version"}, &reply); err != nil {
		return nil, errors.Join(err, jvm.close())
	}
	return &lucene{b, jvm, reply.Version}, nil
}

func (l *lucene) name() string { return "lucene-" + l.version }
func (*lucene) warmsUp() bool  { return true }

func (l *lucene) plans(c *corpus) ([]plan, error) {
	return libraryPlans(l.bench, c, "lucene", func(request libraryRequest) (built, error) {
		var reply struct{ Documents int64 }
		took, err := timeWork(l.pid(), func() error { return l.ask(request, &reply) })
		return built{cost: took, documents: reply.Documents, luceneDir: func() (string, error) { return request.Dir, nil }}, err
	})
}

// statistics describes each field of the one segment in dir.
func (l *lucene) statistics(dir string) (fields map[string]string, err error) {
	err = l.ask(map[string]string{"verb": "statistics", "dir": dir}, &fields)
	return fields, err
}

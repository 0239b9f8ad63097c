import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.search.FieldExistsQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TopDocs;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.store.NRTCachingDirectory;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IOUtils;
import org.opensearch.index.mapper.Uid;

/** An index that takes writes by id, as a peer of the write suite. engine.go describes the requests. */
final class Live {
  private record Write(BytesRef id, byte[] source) {}

  private final Map<String, Write[]> files = new HashMap<>();
  private final AtomicLong seqNo = new AtomicLong();
  private List<Peer.Json> fields;
  private List<Write[]> lanes;
  private Write[] sample;
  private Directory directory;
  private IndexWriter writer;
  private DirectoryReader reader;
  private long round;

  Map<String, ?> answer(Peer.Json request) throws Exception {
    switch (request.text("verb")) {
      case "open" -> open(request);
      case "load" -> load(request.integer("share"));
      case "get" -> get(request.flag("check"));
      case "cycle" -> {
        return Map.of("rounds", cycle(request.text("mark"), request.integer("milliseconds")));
      }
      case "count" -> {
        return count(request.objects("terms"));
      }
      case "close" -> IOUtils.close(reader, writer, directory);
      default -> throw new IllegalArgumentException("unknown request: " + request);
    }
    return Map.of();
  }

  private void open(Peer.Json request) throws IOException {
    fields = request.objects("fields");
    files.keySet().retainAll(request.texts("lanes"));
    lanes = new ArrayList<>();
    for (String path : request.texts("lanes")) {
      if (!files.containsKey(path)) files.put(path, read(path));
      lanes.add(files.get(path));
    }
    sample = read(request.text("sample"));

    var merges = new TieredMergePolicy();
    merges.setNoCFSRatio(0);
    var concurrent = new ConcurrentMergeScheduler();
    concurrent.disableAutoIOThrottle();
    var config = new IndexWriterConfig(Build.analyzer(fields))
        .setRAMBufferSizeMB(Build.BUFFER_MB).setUseCompoundFile(false)
        .setMergePolicy(merges).setMergeScheduler(concurrent).setMaxFullFlushMergeWaitMillis(0);
    directory = FSDirectory.open(Path.of(request.text("dir")));
    for (String choice : request.text("plan").split(", ")) {
      switch (choice) {
        case "files" -> {}
        case "cached" -> directory = new NRTCachingDirectory(directory, 16, 256);
        case "throttled merges" -> concurrent.enableAutoIOThrottle();
        case "serial merges" -> config.setMergeScheduler(new SerialMergeScheduler());
        case "few segments" -> merges.setSegmentsPerTier(4);
        default -> throw new IllegalArgumentException("unknown plan: " + choice);
      }
    }
    writer = new IndexWriter(directory, config);
    reader = DirectoryReader.open(writer);
    System.gc();
  }

  private static Write[] read(String path) throws IOException {
    try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(Path.of(path)), 1 << 20))) {
      var writes = new Write[in.readInt()];
      for (int i = 0; i < writes.length; i++) {
        String id = new String(in.readNBytes(in.readInt()), StandardCharsets.UTF_8);
        writes[i] = new Write(Uid.encodeId(id), in.readNBytes(in.readInt()));
      }
      return writes;
    }
  }

  private void refresh() throws IOException {
    DirectoryReader newer = DirectoryReader.openIfChanged(reader, writer);
    if (newer == null) return;
    reader.close();
    reader = newer;
  }

  private void load(int share) throws Exception {
    try (var pool = Executors.newFixedThreadPool(lanes.size())) {
      var tasks = new ArrayList<Future<?>>();
      for (Write[] lane : lanes) {
        tasks.add(pool.submit((Callable<?>) () -> {
          var records = new Records(fields, writer, seqNo);
          for (int i = 0; i < lane.length / share; i++) records.update(lane[i].id, lane[i].source);
          return writer.flushNextBuffer();
        }));
      }
      pool.shutdown();
      long second = TimeUnit.SECONDS.toNanos(1);
      for (long due = System.nanoTime() + second; !pool.awaitTermination(due - System.nanoTime(), TimeUnit.NANOSECONDS); ) {
        due = System.nanoTime() + second;
        refresh();
      }
      for (Future<?> task : tasks) task.get();
    }
    refresh();
    writer.commit();
  }

  private void get(boolean check) throws IOException {
    var lookup = new Lookup(reader);
    for (Write doc : sample) {
      byte[] source = lookup.get(doc.id);
      if (source == null || check && !Arrays.equals(source, doc.source)) throw new IOException("a get has the wrong source: " + doc.id);
    }
  }

  private long cycle(String markField, int milliseconds) throws IOException {
    var records = new Records(fields, writer, seqNo);
    long first = round;
    for (long end = System.nanoTime() + milliseconds * 1_000_000L; round == first || System.nanoTime() < end; round++) {
      Write doc = sample[(int) (round % sample.length)];
      String mark = Long.toString(round);
      byte[] source = marked(doc.source, markField, mark);
      records.update(doc.id, source);
      refresh();
      IndexSearcher searcher = searcher();
      TopDocs top = searcher.search(new TermQuery(new Term(markField, mark)), 10);
      if (top.scoreDocs.length != 1 || !Arrays.equals(Lookup.source(searcher.storedFields(), top.scoreDocs[0].doc), source)) {
        throw new IOException("a search does not show the update of round " + round);
      }
    }
    return round - first;
  }

  private static byte[] marked(byte[] source, String field, String mark) {
    byte[] head = ("{\"" + field + "\":\"" + mark + (source.length > 2 ? "\"," : "\"")).getBytes(StandardCharsets.UTF_8);
    byte[] whole = Arrays.copyOf(head, head.length + source.length - 1);
    System.arraycopy(source, 1, whole, head.length, source.length - 1);
    return whole;
  }

  private IndexSearcher searcher() {
    var searcher = new IndexSearcher(reader);
    searcher.setQueryCache(null);
    return searcher;
  }

  private Map<String, ?> count(List<Peer.Json> terms) throws IOException {
    refresh();
    IndexSearcher searcher = searcher();
    var matches = new ArrayList<Integer>();
    for (Peer.Json term : terms) matches.add(searcher.count(new TermQuery(new Term(term.text("field"), term.text("text")))));
    return Map.of("documents", searcher.count(new FieldExistsQuery("_primary_term")), "segments", reader.leaves().size(), "matches", matches);
  }
}

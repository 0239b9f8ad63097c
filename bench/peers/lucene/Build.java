import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.core.KeywordAnalyzer;
import org.apache.lucene.analysis.core.SimpleAnalyzer;
import org.apache.lucene.analysis.core.StopAnalyzer;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.miscellaneous.PerFieldAnalyzerWrapper;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.store.FSDirectory;

/** Builds one committed segment. Each thread reads its own range of the file, and flushes. */
final class Build {
  /** Half of the heap, so that a thread rarely flushes before its end. */
  static final double BUFFER_MB = Runtime.getRuntime().maxMemory() >> 21;

  /** Returns the number of records. */
  static long run(Peer.Json request) throws Exception {
    List<Long> cuts = request.longs("cuts");
    List<Peer.Json> fields = request.objects("fields");
    int threads = cuts.size() - 1;
    var merges = new TieredMergePolicy();
    merges.setNoCFSRatio(0);
    var scheduler = new ConcurrentMergeScheduler();
    scheduler.disableAutoIOThrottle();
    var config = (request.has("chain") ? Chain.config(request.object("chain")) : new IndexWriterConfig(analyzer(fields)))
        .setRAMBufferSizeMB(BUFFER_MB).setUseCompoundFile(false).setCommitOnClose(false)
        .setMergePolicy(merges).setMergeScheduler(scheduler).setMaxFullFlushMergeWaitMillis(0);

    var seqNo = new AtomicLong();
    try (var directory = FSDirectory.open(Path.of(request.text("dir")));
        var writer = new IndexWriter(directory, config);
        var pool = Executors.newFixedThreadPool(threads)) {
      var tasks = new ArrayList<Callable<Boolean>>();
      for (int i = 0; i < threads; i++) {
        long from = cuts.get(i), to = cuts.get(i + 1);
        tasks.add(() -> {
          addLines(request.text("input"), from, to, new Records(fields, writer, seqNo));
          return writer.flushNextBuffer();
        });
      }
      for (Future<Boolean> task : pool.invokeAll(tasks)) task.get();
      writer.forceMerge(1);
      writer.commit();
    }
    return seqNo.get();
  }

  private static void addLines(String path, long from, long to, Records records) throws IOException {
    try (var file = new RandomAccessFile(path, "r")) {
      file.seek(from);
      byte[] buffer = new byte[1 << 18];
      int kept = 0; // the start of an unfinished line
      for (long left = to - from; left > 0; ) {
        if (kept == buffer.length) buffer = Arrays.copyOf(buffer, 2 * kept);
        int count = (int) Math.min(left, buffer.length - kept), filled = kept + count;
        file.readFully(buffer, kept, count);
        left -= count;
        int end = filled;
        while (left > 0 && end > 0 && buffer[end - 1] != '\n') end--;
        records.add(buffer, end);
        kept = filled - end;
        System.arraycopy(buffer, end, buffer, 0, kept);
      }
    }
  }

  static Analyzer analyzer(List<Peer.Json> fields) {
    var special = new HashMap<String, Analyzer>();
    collectAnalyzers(fields, special);
    return special.isEmpty() ? new StandardAnalyzer() : new PerFieldAnalyzerWrapper(new StandardAnalyzer(), special);
  }

  private static void collectAnalyzers(List<Peer.Json> fields, Map<String, Analyzer> special) {
    for (Peer.Json field : fields) {
      String path = field.text("path");
      switch (field.text("analyzer")) {
        case "standard" -> {}
        case "english" -> special.put(path, new EnglishAnalyzer());
        case "simple" -> special.put(path, new SimpleAnalyzer());
        case "stop" -> special.put(path, new StopAnalyzer(EnglishAnalyzer.ENGLISH_STOP_WORDS_SET));
        case "whitespace" -> special.put(path, new WhitespaceAnalyzer());
        case "keyword" -> special.put(path, new KeywordAnalyzer());
        default -> throw new IllegalArgumentException(path + ": unknown analyzer");
      }
      collectAnalyzers(field.objects("children"), special);
      collectAnalyzers(field.objects("multi"), special);
    }
  }
}

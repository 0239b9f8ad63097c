import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.*;
import org.apache.lucene.index.*;
import org.apache.lucene.store.*;

/**
 * Reads Lucene indices for the Go tests, with the jars of Lucene 9 or 10. A request is a line of
 * tab-separated words. Its reply is any number of lines, then "=done" or "=failed".
 */
public final class Inspector {
  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintWriter(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
    System.setOut(System.err); // a server's classes may log
    prepareElasticsearch();
    for (String line; (line = in.readLine()) != null; out.flush()) {
      List<String> words = List.of(line.split("\t"));
      try {
        switch (words.get(0)) {
          case "check" -> check(words.get(1));
          case "dump" -> dump(words.get(1), words.subList(2, words.size()), out);
          case "compare" -> compare(words.get(1), words.get(2), words.subList(3, words.size()), out);
          default -> throw new IllegalArgumentException(line);
        }
        out.println("=done");
      } catch (Throwable failure) {
        failure.printStackTrace(out);
        out.println("=failed");
      }
    }
  }

  /** Elasticsearch's codecs need its logging to be set up. */
  private static void prepareElasticsearch() throws ReflectiveOperationException {
    try {
      Class.forName("org.elasticsearch.common.logging.LogConfigurator").getMethod("configureESLogging").invoke(null);
    } catch (ClassNotFoundException otherProduct) {
      // OpenSearch's need nothing.
    }
  }

  static void require(boolean condition, Object... description) {
    if (!condition) throw new AssertionError(Arrays.toString(description));
  }

  /** Takes no lock, since a server may have the index open. */
  private static Directory open(String path) throws IOException {
    return FSDirectory.open(Path.of(path), NoLockFactory.INSTANCE);
  }

  private static void check(String path) throws Exception {
    try (var dir = open(path); var checker = new CheckIndex(dir)) {
      var log = new ByteArrayOutputStream();
      checker.setInfoStream(new PrintStream(log, true));
      checker.setThreadCount(1);
      try {
        CheckIndex.class.getMethod("setLevel", int.class).invoke(checker, 3);
      } catch (NoSuchMethodException lucene9) {
        CheckIndex.class.getMethod("setDoSlowChecks", boolean.class).invoke(checker, true);
      }
      require(checker.checkIndex().clean, log);
      try (var reader = DirectoryReader.open(dir)) {
        for (var leaf : reader.leaves()) new Jumps(leaf.reader()).check();
      }
    }
  }

  private static void dump(String path, List<String> kinds, PrintWriter out) throws Exception {
    try (var dir = open(path); var reader = DirectoryReader.open(dir)) {
      for (var section : new Dump(reader, Documents.byNumber(reader)).sections().entrySet()) {
        if (kinds.isEmpty() || kinds.contains(section.getKey().split(" ")[0])) {
          section.getValue().write(out::println);
        }
      }
    }
  }

  /** Prints the first pair of lines that differ in each section. */
  private static void compare(String gotPath, String wantPath, List<String> except, PrintWriter out)
      throws Exception {
    try (var gotDir = open(gotPath); var gotReader = DirectoryReader.open(gotDir);
        var wantDir = open(wantPath); var wantReader = DirectoryReader.open(wantDir)) {
      var got = new Dump(gotReader, Documents.byId(gotReader)).sections();
      var want = new Dump(wantReader, Documents.byId(wantReader)).sections();
      var names = new LinkedHashSet<>(want.keySet());
      names.addAll(got.keySet());
      names.removeAll(except);
      // A deleted document still counts in statistics, and leaves its fields behind.
      if (Documents.anyDeleted(gotReader) || Documents.anyDeleted(wantReader)) {
        names.removeIf(name -> name.startsWith("terms ")
            || name.startsWith("field ") && got.containsKey(name) != want.containsKey(name));
      }
      for (String name : names) {
        Dump.Section g = got.getOrDefault(name, lines -> {}), w = want.getOrDefault(name, lines -> {});
        if (Arrays.equals(digest(g), digest(w))) continue;
        List<String> gotLines = lines(g, name), wantLines = lines(w, name);
        int i = 0;
        while (gotLines.get(i).equals(wantLines.get(i))) i++;
        out.println(gotLines.get(i));
        out.println(wantLines.get(i));
      }
    }
  }

  private static byte[] digest(Dump.Section section) throws Exception {
    var digest = MessageDigest.getInstance("SHA-256");
    section.write(line -> digest.update((line + "\n").getBytes(StandardCharsets.ISO_8859_1)));
    return digest.digest();
  }

  private static List<String> lines(Dump.Section section, String name) throws IOException {
    var lines = new ArrayList<String>();
    section.write(lines::add);
    lines.add("(the end of " + name + ")");
    return lines;
  }
}

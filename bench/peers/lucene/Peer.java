import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PointValues;
import org.apache.lucene.index.Terms;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.Version;
import org.opensearch.common.xcontent.XContentHelper;
import org.opensearch.common.xcontent.json.JsonXContent;

/** Lucene as a peer. It answers each line of JSON with one, and stays warm in between. */
final class Peer {
  /** A JSON object of a request. */
  record Json(Map<?, ?> members) {
    boolean has(String key) { return members.containsKey(key); }
    Json object(String key) { return new Json((Map<?, ?>) members.get(key)); }
    String text(String key) { return (String) members.get(key); }
    boolean flag(String key) { return (Boolean) members.get(key); }
    int integer(String key) { return ((Number) members.get(key)).intValue(); }
    List<Long> longs(String key) { return ((List<?>) members.get(key)).stream().map(n -> ((Number) n).longValue()).toList(); }
    List<String> texts(String key) { return ((List<?>) members.get(key)).stream().map(String.class::cast).toList(); }
    List<Json> objects(String key) { return ((List<?>) members.get(key)).stream().map(m -> new Json((Map<?, ?>) m)).toList(); }
  }

  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var live = new Live();
    for (String line; (line = lines.readLine()) != null; ) {
      var request = new Json(XContentHelper.convertToMap(JsonXContent.jsonXContent, line, false));
      Map<String, ?> reply = switch (request.text("verb")) {
        case "version" -> Map.of("version", Version.LATEST.toString());
        case "build" -> Map.of("documents", Build.run(request));
        case "statistics" -> statistics(Path.of(request.text("dir")));
        default -> live.answer(request);
      };
      System.out.println(JsonXContent.contentBuilder().map(reply).toString());
    }
  }

  /** Describes each field of an index with one segment. */
  private static Map<String, String> statistics(Path dir) throws Exception {
    try (var directory = FSDirectory.open(dir); var reader = DirectoryReader.open(directory)) {
      if (reader.leaves().size() != 1) throw new IllegalStateException(dir + " has " + reader.leaves().size() + " segments");
      LeafReader segment = reader.leaves().getFirst().reader();
      var fields = new TreeMap<String, String>();
      for (FieldInfo field : segment.getFieldInfos()) {
        Terms terms = segment.terms(field.name);
        PointValues points = segment.getPointValues(field.name);
        String text = "%s, norms %b, values %s".formatted(field.getIndexOptions(), field.hasNorms(), field.getDocValuesType());
        if (terms != null) {
          text += ", %d terms, %d postings, %d tokens".formatted(terms.size(), terms.getSumDocFreq(), terms.getSumTotalTermFreq());
        }
        if (terms != null && terms.hasPositions()) text += ", hash %x".formatted(hash(terms));
        if (points != null) text += ", %d points".formatted(points.size());
        fields.put(field.name, text);
      }
      if (segment.getMetaData().sort() != null) fields.put("the sort", segment.getMetaData().sort().toString());
      return fields;
    }
  }

  /** Stands for the terms, and for how often each occurs. */
  private static long hash(Terms terms) throws Exception {
    long hash = 0;
    for (var each = terms.iterator(); each.next() != null; ) hash = (hash * 31 + each.term().hashCode()) * 31 + each.totalTermFreq();
    return hash;
  }
}

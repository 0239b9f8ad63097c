import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.lucene.analysis.cjk.CJKAnalyzer;
import org.apache.lucene.util.Version;
import org.opensearch.index.analysis.Analysis;

/** Writes a server's stop lists. One with Lucene 9 runs second, and writes only those that differ. */
public class Generate {
  public static void main(String[] args) throws Exception {
    var lists = new TreeMap<>(Analysis.NAMED_STOP_WORDS);
    lists.put("_cjk_", CJKAnalyzer.getDefaultStopSet());
    lists.remove("_english_");
    for (var list : lists.entrySet()) {
      var words = new TreeSet<String>();
      for (Object word : list.getValue()) words.add(new String((char[]) word));
      String name = "lists/" + list.getKey().replace("_", ""), text = String.join("\n", words) + "\n";
      if (Version.LATEST.major > 9) Files.writeString(Path.of(name + ".txt"), text);
      else if (!Files.readString(Path.of(name + ".txt")).equals(text)) Files.writeString(Path.of(name + "9.txt"), text);
    }
  }
}

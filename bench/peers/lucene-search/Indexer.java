import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.PositionIncrementAttribute;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.Term;
import org.apache.lucene.store.FSDirectory;

/** Makes one segment of a file of tokens, with its documents in order. */
final class Indexer {
  static void index(Path input, Path dir) throws IOException {
    var config = new IndexWriterConfig().setRAMBufferSizeMB(1024).setUseCompoundFile(false).setMergePolicy(new LogDocMergePolicy());
    var tokens = new Tokens();
    Field text = new TextField(Search.FIELD, tokens), mark = new StringField("deleted", "yes", Field.Store.NO);
    try (var directory = FSDirectory.open(dir); var writer = new IndexWriter(directory, config); var lines = Files.newBufferedReader(input)) {
      while ((tokens.line = lines.readLine()) != null) {
        writer.addDocument(tokens.line.charAt(0) == '-' ? List.of(text, mark) : List.of(text));
      }
      writer.forceMerge(1);
      config.setMergePolicy(NoMergePolicy.INSTANCE);
      writer.deleteDocuments(new Term(mark.name(), mark.stringValue()));
    }
  }

  private static final class Tokens extends TokenStream {
    private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
    private final PositionIncrementAttribute increment = addAttribute(PositionIncrementAttribute.class);
    String line;
    private int at;

    @Override
    public void reset() { at = 1; }

    @Override
    public boolean incrementToken() {
      clearAttributes();
      int from = at;
      while (from < line.length() && line.charAt(from) == ' ') from++;
      if (from >= line.length()) return false;
      int to = line.indexOf(' ', from);
      if (to < 0) to = line.length();
      term.append(line, from, to);
      increment.setPositionIncrement(1 + from - at);
      at = to + 1;
      return true;
    }
  }
}

import java.io.StringReader;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.cjk.CJKAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.miscellaneous.PerFieldAnalyzerWrapper;
import org.apache.lucene.analysis.ngram.EdgeNGramTokenFilter;
import org.apache.lucene.analysis.shingle.ShingleFilter;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.synonym.SolrSynonymParser;
import org.apache.lucene.analysis.synonym.SynonymFilter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.SortedNumericSelector;
import org.apache.lucene.search.SortedNumericSortField;

/** Sets a writer up for a row of the analysis table, as chains.go sets shardsmith up. Other fields have the standard analyzer. */
final class Chain {
  static IndexWriterConfig config(Peer.Json chain) throws Exception {
    String field = chain.text("field");
    if (!chain.text("name").equals("sorted")) {
      return new IndexWriterConfig(new PerFieldAnalyzerWrapper(new StandardAnalyzer(), Map.of(field, analyzer(chain))));
    }
    var newestFirst = new SortedNumericSortField(field, SortField.Type.LONG, true, SortedNumericSelector.Type.MAX);
    newestFirst.setMissingValue(Long.MIN_VALUE);
    return new IndexWriterConfig(new StandardAnalyzer()).setIndexSort(new Sort(newestFirst));
  }

  @SuppressWarnings("deprecation") // SynonymFilter is what a server runs for `synonym`.
  private static Analyzer analyzer(Peer.Json chain) throws Exception {
    return switch (chain.text("name")) {
      case "english" -> new EnglishAnalyzer();
      case "cjk" -> new CJKAnalyzer();
      case "edge_ngrams" -> afterLowerCase(in -> new EdgeNGramTokenFilter(in, 2, 10, false));
      case "shingles" -> afterLowerCase(ShingleFilter::new);
      case "synonyms" -> {
        var parser = new SolrSynonymParser(true, true, new StandardAnalyzer());
        parser.parse(new StringReader(String.join("\n", chain.texts("synonyms"))));
        var synonyms = parser.build();
        yield afterLowerCase(in -> new SynonymFilter(in, synonyms, false));
      }
      default -> throw new IllegalArgumentException("unknown chain");
    };
  }

  private static Analyzer afterLowerCase(UnaryOperator<TokenStream> filter) {
    return new Analyzer() {
      @Override
      protected TokenStreamComponents createComponents(String field) {
        var words = new StandardTokenizer();
        return new TokenStreamComponents(words, filter.apply(new LowerCaseFilter(words)));
      }
    };
  }
}

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiReader;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.store.MMapDirectory;

/** Lucene as a peer of the search suite. library.go describes the protocol. */
final class Search {
  static final String FIELD = "text";

  private record Answer(long count, ScoreDoc[] hits) {}

  private final IndexSearcher searcher;
  private final Query[] queries;
  /** Keeps the compiler from dropping the timed work. */
  static long checksum;

  public static void main(String[] args) throws IOException {
    Path dir = Path.of(args[1]);
    if (args[0].equals("index")) {
      for (int i = 2; i < args.length; i++) Indexer.index(Path.of(args[i]), dir.resolve("part" + (i - 2)));
      return;
    }
    var search = new Search(dir, Path.of(args[2]));
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) System.out.println(search.reply(line.split(" ")));
  }

  private Search(Path dir, Path queryFile) throws IOException {
    var parts = new ArrayList<IndexReader>();
    while (Files.exists(dir.resolve("part" + parts.size()))) {
      parts.add(DirectoryReader.open(new MMapDirectory(dir.resolve("part" + parts.size()))));
    }
    searcher = new IndexSearcher(parts.size() == 1 ? parts.getFirst() : new MultiReader(parts.toArray(IndexReader[]::new)));
    searcher.setQueryCache(null);
    queries = Files.readAllLines(queryFile).stream().map(Search::query).toArray(Query[]::new);
  }

  private static Query query(String line) {
    String[] clauses = line.split("\t");
    if (clauses.length == 1 && line.charAt(0) != '-') return clause(line.substring(1));
    var query = new BooleanQuery.Builder();
    for (String clause : clauses) {
      query.add(clause(clause.substring(1)), switch (clause.charAt(0)) {
        case '+' -> Occur.MUST;
        case '-' -> Occur.MUST_NOT;
        default -> Occur.SHOULD;
      });
    }
    return query.build();
  }

  private static Query clause(String text) {
    String[] tokens = text.split(" ");
    if (tokens.length == 1) return new TermQuery(new Term(FIELD, text));
    var phrase = new PhraseQuery.Builder();
    for (int i = 0; i < tokens.length; i++) {
      if (!tokens[i].isEmpty()) phrase.add(new Term(FIELD, tokens[i]), i);
    }
    return phrase.build();
  }

  private String reply(String[] words) throws IOException {
    int top = Integer.parseInt(words[1]);
    boolean together = words[2].equals("together"), apart = words[2].equals("apart");
    if (words[0].equals("answer")) {
      Answer answer = run(queries[Integer.parseInt(words[3])], top, together, apart);
      var text = new StringBuilder().append(answer.count);
      for (ScoreDoc hit : answer.hits) text.append(' ').append(hit.doc).append(' ').append(hit.score);
      return text.toString();
    }
    List<int[]> rounds = Arrays.stream(words).skip(4)
        .map(round -> Arrays.stream(round.split(",")).mapToInt(Integer::parseInt).toArray()).toList();
    long least = Long.parseLong(words[3]), start = System.nanoTime(), done = 0, elapsed = 0;
    for (int round = 0; done == 0 || elapsed < least; round++, elapsed = System.nanoTime() - start) {
      for (int query : rounds.get(round % rounds.size())) {
        Answer answer = run(queries[query], top, together, apart);
        checksum += answer.count + answer.hits.length;
        done++;
      }
    }
    return Long.toString(elapsed / done);
  }

  private Answer run(Query query, int top, boolean together, boolean apart) throws IOException {
    long count = apart ? searcher.count(query) : 0;
    if (top == 0) return new Answer(count, new ScoreDoc[0]);
    var best = searcher.search(query, new TopScoreDocCollectorManager(top, null, together ? Integer.MAX_VALUE : top));
    return new Answer(together ? best.totalHits.value() : count, best.scoreDocs);
  }
}

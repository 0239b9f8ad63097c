import java.io.IOException;
import java.util.*;
import java.util.stream.IntStream;
import org.apache.lucene.index.*;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BytesRef;

/** Says which documents a dump shows, in which order, and under which names. */
final class Documents {
  private static final int END = DocIdSetIterator.NO_MORE_DOCS;

  /** By document number; null for one that is not shown. */
  final String[] names;
  /** The numbers of the documents that are shown. */
  final int[] order;
  /** By document number, its place in order. */
  final int[] ranks;
  /** Whether this is a server's shard, whose bookkeeping a dump leaves out. */
  final boolean shard;

  private Documents(String[] names, boolean shard) {
    this.names = names;
    this.shard = shard;
    var shown = IntStream.range(0, names.length).filter(doc -> names[doc] != null).boxed();
    if (shard) shown = shown.sorted(Comparator.comparing(doc -> names[doc]));
    order = shown.mapToInt(doc -> doc).toArray();
    ranks = new int[names.length];
    for (int rank = 0; rank < order.length; rank++) ranks[order[rank]] = rank;
  }

  static Documents byNumber(DirectoryReader reader) {
    var names = new String[reader.maxDoc()];
    Arrays.setAll(names, Integer::toString);
    return new Documents(names, false);
  }

  /** Names each live document by its _id, and a nested one also by its distance from its root. */
  static Documents byId(DirectoryReader reader) throws IOException {
    var names = new String[reader.maxDoc()];
    BitSet deleted = deleted(reader);
    Terms ids = MultiTerms.getTerms(reader, "_id");
    TermsEnum terms = ids == null ? TermsEnum.EMPTY : ids.iterator();
    PostingsEnum postings = null;
    for (BytesRef id; (id = terms.next()) != null; ) {
      var block = new ArrayList<Integer>();
      postings = terms.postings(postings, PostingsEnum.NONE);
      while (postings.nextDoc() != END) {
        if (!deleted.get(postings.docID())) block.add(postings.docID());
      }
      for (int doc : block) {
        int distance = block.get(block.size() - 1) - doc;
        Inspector.require(distance < block.size(), "an _id is not one block", Dump.quote(id), block);
        names[doc] = Dump.quote(id) + (distance == 0 ? "" : "-" + distance);
      }
    }
    var documents = new Documents(names, true);
    Inspector.require(documents.order.length + deleted.cardinality() == names.length, "a document has no _id");
    documents.checkSequenceNumbers(reader);
    return documents;
  }

  static boolean anyDeleted(DirectoryReader reader) throws IOException {
    return !deleted(reader).isEmpty();
  }

  private static BitSet deleted(DirectoryReader reader) throws IOException {
    var deleted = new BitSet();
    var live = MultiBits.getLiveDocs(reader);
    for (int doc = 0; live != null && doc < live.length(); doc++) deleted.set(doc, !live.get(doc));
    var soft = MultiDocValues.getNumericValues(reader, "__soft_deletes");
    while (soft != null && soft.nextDoc() != END) deleted.set(soft.docID());
    return deleted;
  }

  /** Each block has a number of its own, as a value and as a point, that the commit covers. */
  private void checkSequenceNumbers(DirectoryReader reader) throws IOException {
    var commit = reader.getIndexCommit().getUserData();
    long limit = Math.min(Long.parseLong(commit.get("max_seq_no")), Long.parseLong(commit.get("local_checkpoint")));
    var values = MultiDocValues.getNumericValues(reader, "_seq_no");
    String[] points = Dump.points(reader, "_seq_no");
    var seen = new HashSet<Long>();
    Long block = null; // the number of the block that is open
    for (int doc = 0; doc < names.length; doc++) {
      if (names[doc] == null) continue;
      Inspector.require(values != null && values.advanceExact(doc), "no _seq_no", names[doc]);
      long number = values.longValue();
      Inspector.require(block == null ? seen.add(number) : block == number, "wrong _seq_no", names[doc], number);
      Inspector.require(number >= 0 && number <= limit, "the commit misses a _seq_no", number, commit);
      String point = " " + HexFormat.of().toHexDigits(number ^ Long.MIN_VALUE);
      Inspector.require(point.equals(points[doc]), "wrong _seq_no point", names[doc], number, points[doc]);
      block = names[doc].endsWith("\"") ? null : (Long) number;
    }
  }
}

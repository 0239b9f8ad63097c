import java.io.IOException;
import java.util.*;
import java.util.function.Consumer;
import org.apache.lucene.index.*;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BytesRef;

/** An index's logical content as text. The function Dump in lucene.go describes the lines. */
record Dump(DirectoryReader reader, Documents documents) {
  /** The lines of one kind and field. */
  interface Section {
    void write(Consumer<String> lines) throws IOException;
  }

  /** Fields that a server adds to a shard for its own recovery, and to sort it. CheckIndex follows the latter. */
  private static final Set<String> BOOKKEEPING = Set.of("__soft_deletes", "_tombstone", "_recovery_source",
      "__nested_parent", "__root_doc_for_nested");

  /** Returns the sections in order, each under the words that start its lines. */
  Map<String, Section> sections() {
    var sections = new LinkedHashMap<String, Section>();
    sections.put("docs", lines -> lines.accept("docs " + documents.order.length));
    var fields = new TreeMap<BytesRef, FieldInfo>();
    for (FieldInfo info : FieldInfos.getMergedFieldInfos(reader)) fields.put(new BytesRef(info.name), info);
    for (FieldInfo info : fields.values()) {
      if (hidden(info.name)) continue;
      String field = info.name, name = quote(new BytesRef(field));
      sections.put("field " + name, lines -> lines.accept("field " + name + schema(info)));
      if (documents.shard && field.equals("_seq_no")) continue; // Documents has checked it
      sections.put("terms " + name, lines -> statistics("terms " + name, field, lines));
      sections.put("term " + name, lines -> postings("term " + name, field, lines));
      sections.put("norm " + name, lines -> byDoc("norm " + name, column(Column::norms, field), lines));
      sections.put("value " + name, lines -> byDoc("value " + name, column(Column::docValues, field), lines));
      sections.put("point " + name, lines -> byDoc("point " + name, points(reader, field), lines));
    }
    sections.put("stored", this::stored);
    return sections;
  }

  private boolean hidden(String field) {
    return documents.shard && BOOKKEEPING.contains(field);
  }

  private static String schema(FieldInfo info) {
    String[] details = {"none", "docs", "freqs", "positions", "offsets"};
    return " postings=" + details[info.getIndexOptions().ordinal()]
        + " norms=" + info.hasNorms()
        + " docvalues=" + info.getDocValuesType().name().toLowerCase(Locale.ROOT)
        + " points=" + info.getPointDimensionCount() + "x" + info.getPointNumBytes()
        + (info.getPointIndexDimensionCount() != info.getPointDimensionCount() ? " partly-indexed" : "")
        + (info.hasPayloads() ? " payloads" : "")
        + (info.isSoftDeletesField() ? " soft-deletes" : "");
  }

  private void statistics(String start, String field, Consumer<String> lines) throws IOException {
    Terms terms = MultiTerms.getTerms(reader, field);
    if (terms == null) return;
    long count = 0;
    for (TermsEnum each = terms.iterator(); each.next() != null; ) count++;
    lines.accept(start + " " + count + " " + terms.getDocCount() + " " + terms.getSumDocFreq()
        + " " + terms.getSumTotalTermFreq());
  }

  /** A term's own statistics are not shown: CheckIndex compares them with its postings. */
  private void postings(String start, String field, Consumer<String> lines) throws IOException {
    Terms terms = MultiTerms.getTerms(reader, field);
    if (terms == null) return;
    boolean freqs = terms.hasFreqs(), positions = terms.hasPositions();
    var byRank = new String[documents.order.length];
    var ranks = new int[byRank.length];
    PostingsEnum postings = null;
    for (TermsEnum each = terms.iterator(); each.next() != null; ) {
      postings = each.postings(postings, PostingsEnum.OFFSETS);
      int count = 0;
      for (int doc; (doc = postings.nextDoc()) != DocIdSetIterator.NO_MORE_DOCS; ) {
        if (documents.names[doc] == null) continue;
        ranks[count++] = documents.ranks[doc];
        byRank[documents.ranks[doc]] = occurrences(postings, freqs, positions);
      }
      if (count == 0) continue;
      Arrays.sort(ranks, 0, count);
      var line = new StringBuilder(start).append(' ').append(quote(each.term()));
      for (int i = 0; i < count; i++) {
        line.append(' ').append(documents.names[documents.order[ranks[i]]]).append(byRank[ranks[i]]);
      }
      lines.accept(line.toString());
    }
  }

  private static String occurrences(PostingsEnum postings, boolean freqs, boolean positions) throws IOException {
    if (!freqs) return "";
    var text = new StringBuilder(":").append(postings.freq());
    for (int i = 0; positions && i < postings.freq(); i++) {
      text.append(i == 0 ? ':' : ',').append(postings.nextPosition());
      if (postings.startOffset() >= 0) text.append('@').append(postings.startOffset()).append('-').append(postings.endOffset());
    }
    return text.toString();
  }

  private String[] column(Column.Opener opener, String field) throws IOException {
    var byDoc = new String[reader.maxDoc()];
    for (var leaf : reader.leaves()) {
      Column column = opener.open(leaf.reader(), field);
      if (column != null) column.readAll(byDoc, leaf.docBase);
    }
    return byDoc;
  }

  /** Returns each document's points in order, each after a space. */
  static String[] points(DirectoryReader reader, String field) throws IOException {
    var found = new HashMap<Integer, List<String>>();
    for (var leaf : reader.leaves()) {
      PointValues tree = leaf.reader().getPointValues(field);
      if (tree == null) continue;
      tree.intersect(new PointValues.IntersectVisitor() {
        public void visit(int doc) {
          throw new AssertionError("no cell was said to be inside");
        }

        public void visit(int doc, byte[] packed) {
          found.computeIfAbsent(leaf.docBase + doc, d -> new ArrayList<>(1)).add(HexFormat.of().formatHex(packed));
        }

        public PointValues.Relation compare(byte[] min, byte[] max) {
          return PointValues.Relation.CELL_CROSSES_QUERY;
        }
      });
    }
    var byDoc = new String[reader.maxDoc()];
    found.forEach((doc, points) -> {
      Collections.sort(points);
      byDoc[doc] = " " + String.join(" ", points);
    });
    return byDoc;
  }

  private void byDoc(String start, String[] values, Consumer<String> lines) {
    for (int doc : documents.order) {
      if (values[doc] != null) lines.accept(start + " " + documents.names[doc] + values[doc]);
    }
  }

  private void stored(Consumer<String> lines) throws IOException {
    StoredFields stored = reader.storedFields();
    for (int doc : documents.order) {
      var values = new ArrayList<>(stored.document(doc).getFields());
      // A server shows the order of one field's values, but not the order of fields.
      if (documents.shard) values.sort(Comparator.comparing(IndexableField::name));
      for (IndexableField value : values) {
        if (hidden(value.name())) continue;
        lines.accept("stored " + quote(new BytesRef(value.name())) + " " + documents.names[doc] + " " + typed(value));
      }
    }
  }

  private static String typed(IndexableField value) {
    Number number = value.numericValue();
    if (number instanceof Integer) return "int32 " + number;
    if (number instanceof Long) return "int64 " + number;
    if (number instanceof Float f) return "float32 " + Float.floatToRawIntBits(f);
    if (number instanceof Double d) return "float64 " + Double.doubleToRawLongBits(d);
    if (value.binaryValue() != null) return "bytes " + quote(value.binaryValue());
    return "string " + quote(new BytesRef(value.stringValue()));
  }

  static String quote(BytesRef bytes) {
    var text = new StringBuilder(bytes.length + 16).append('"');
    for (int i = 0; i < bytes.length; i++) {
      byte b = bytes.bytes[bytes.offset + i];
      if (b > ' ' && b < 0x7F && b != '"' && b != '%') text.append((char) b);
      else HexFormat.of().withUpperCase().toHexDigits(text.append('%'), b);
    }
    return text.append('"').toString();
  }
}

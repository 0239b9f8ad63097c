import java.io.IOException;
import org.apache.lucene.index.*;
import org.apache.lucene.search.DocIdSetIterator;

/** One cursor over norms or any type of doc values. Values are text, each after a space. */
record Column(DocIdSetIterator docs, Seek exact, Values values) {
  interface Seek {
    boolean to(int doc) throws IOException;
  }

  interface Values {
    String read() throws IOException;
  }

  interface Opener {
    Column open(LeafReader leaf, String field) throws IOException;
  }

  /** Returns null if the field has no norms. */
  static Column norms(LeafReader leaf, String field) throws IOException {
    var norms = leaf.getNormValues(field);
    if (norms == null) return null;
    return new Column(norms, norms::advanceExact, () -> {
      long norm = norms.longValue();
      Inspector.require(norm == (byte) norm, "a norm is not a signed byte", field, norm);
      return " " + (norm & 0xFF);
    });
  }

  /** Returns null if the field has no doc values. */
  static Column docValues(LeafReader leaf, String field) throws IOException {
    FieldInfo info = leaf.getFieldInfos().fieldInfo(field);
    switch (info == null ? DocValuesType.NONE : info.getDocValuesType()) {
      case NUMERIC, SORTED_NUMERIC -> {
        var numbers = DocValues.getSortedNumeric(leaf, field);
        return new Column(numbers, numbers::advanceExact,
            () -> repeat(numbers.docValueCount(), () -> " " + numbers.nextValue()));
      }
      case SORTED, SORTED_SET -> {
        var terms = DocValues.getSortedSet(leaf, field);
        return new Column(terms, terms::advanceExact,
            () -> repeat(terms.docValueCount(), () -> " " + Dump.quote(terms.lookupOrd(terms.nextOrd()))));
      }
      case BINARY -> {
        var bytes = leaf.getBinaryDocValues(field);
        return new Column(bytes, bytes::advanceExact, () -> " " + Dump.quote(bytes.binaryValue()));
      }
      default -> {
        return null;
      }
    }
  }

  /** Reads the whole column into byDoc, from index base on. */
  void readAll(String[] byDoc, int base) throws IOException {
    while (docs.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) byDoc[base + docs.docID()] = values.read();
  }

  private static String repeat(int count, Values one) throws IOException {
    var all = new StringBuilder();
    for (int i = 0; i < count; i++) all.append(one.read());
    return all.toString();
  }
}

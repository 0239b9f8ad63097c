import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.StoredFieldVisitor;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.BytesRef;

/** Finds sources by id. It tries the largest segment first, and reuses each one's cursors. */
final class Lookup {
  private static final class Segment {
    final TermsEnum ids;
    final StoredFields stored;
    final Bits live;
    final int size;
    PostingsEnum docs;

    Segment(LeafReader reader) throws IOException {
      ids = reader.terms("_id").iterator();
      stored = reader.storedFields();
      live = reader.getLiveDocs();
      size = reader.numDocs();
    }
  }

  private static final class Source extends StoredFieldVisitor {
    byte[] bytes;

    @Override
    public Status needsField(FieldInfo field) { return field.name.equals("_source") ? Status.YES : Status.NO; }

    @Override
    public void binaryField(FieldInfo field, byte[] value) { bytes = value; }
  }

  private final List<Segment> segments = new ArrayList<>();

  Lookup(DirectoryReader reader) throws IOException {
    for (LeafReaderContext leaf : reader.leaves()) segments.add(new Segment(leaf.reader()));
    segments.sort(Comparator.comparingInt(segment -> -segment.size));
  }

  /** Returns null if there is no such document. */
  byte[] get(BytesRef id) throws IOException {
    for (Segment segment : segments) {
      if (!segment.ids.seekExact(id)) continue;
      segment.docs = segment.ids.postings(segment.docs, PostingsEnum.NONE);
      int root = -1; // which comes after its nested documents
      for (int doc; (doc = segment.docs.nextDoc()) != PostingsEnum.NO_MORE_DOCS; ) {
        if (segment.live == null || segment.live.get(doc)) root = doc;
      }
      if (root >= 0) return source(segment.stored, root);
    }
    return null;
  }

  static byte[] source(StoredFields stored, int doc) throws IOException {
    var source = new Source();
    stored.document(doc, source);
    return source.bytes;
  }
}

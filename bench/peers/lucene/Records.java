import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.Field.Store;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.Term;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.BytesRef;
import org.opensearch.index.mapper.Uid;

/** Streams one thread's JSON records into an IndexWriter, with the metadata fields that a server adds. */
final class Records {
  private static final JsonFactory JSON = JsonFactory.builder().enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER).build();

  /** A JSON key: an object with children, or a value that goes into leaves. */
  private record Node(Map<String, Node> children, Leaf[] leaves, Field nestedPath) {
    Node child(String key) {
      Node child = children.get(key);
      int dot = child == null ? key.indexOf('.') : -1;
      if (dot < 0) return child;
      child = children.get(key.substring(0, dot));
      return child == null ? null : child.child(key.substring(dot + 1));
    }
  }

  private final Node root;
  private final IndexWriter writer;
  private final AtomicLong nextSeqNo;
  private final Leaf.Clock clock = new Leaf.Clock();
  private final List<Field> fields = new ArrayList<>();
  private final List<List<Field>> block = new ArrayList<>(); // the record's nested documents
  private final BytesRef sourceBytes = new BytesRef();
  private final Field source = new StoredField("_source", sourceBytes);
  private final Field id = new StringField("_id", new BytesRef(), Store.YES);
  private final Field nestedId = new StringField("_id", new BytesRef(), Store.NO);
  private final Field seqNoPoint = new LongPoint("_seq_no", 0);
  private final Field seqNo = new NumericDocValuesField("_seq_no", 0);
  private final Field primaryTerm = new NumericDocValuesField("_primary_term", 1);
  private final Field version = new NumericDocValuesField("_version", 1);
  private int idStart, idEnd;

  Records(List<Peer.Json> specs, IndexWriter writer, AtomicLong nextSeqNo) {
    this.root = new Node(nodes(specs), null, null);
    this.writer = writer;
    this.nextSeqNo = nextSeqNo;
  }

  private Map<String, Node> nodes(List<Peer.Json> specs) {
    var nodes = new HashMap<String, Node>();
    for (Peer.Json spec : specs) {
      Map<String, Node> children = nodes(spec.objects("children"));
      nodes.put(spec.text("name").intern(), switch (spec.text("type")) {
        case "object" -> new Node(children, null, null);
        case "nested" -> new Node(children, null, new StringField("_nested_path", spec.text("path"), Store.NO));
        default -> {
          var leaves = new ArrayList<>(List.of(Leaf.of(spec, clock)));
          for (Peer.Json multi : spec.objects("multi")) leaves.add(Leaf.of(multi, clock));
          yield new Node(children, leaves.toArray(Leaf[]::new), null);
        }
      });
    }
    return nodes;
  }

  /** Adds the whole records that text starts with. */
  void add(byte[] text, int length) throws IOException {
    try (JsonParser json = JSON.createParser(text, 0, length)) {
      while (json.nextToken() != null) {
        int start = (int) json.currentTokenLocation().getByteOffset();
        read(json);
        if (idStart < 0) throw new IOException("a record has no _id");
        setSource(text, start, (int) json.currentLocation().getByteOffset());
        if (block.isEmpty()) writer.addDocument(finish());
        else writer.addDocuments(finishBlock());
      }
    }
  }

  /** Adds a source, in place of any document that has its id. */
  void update(BytesRef encodedId, byte[] text) throws IOException {
    try (JsonParser json = JSON.createParser(text)) {
      json.nextToken();
      read(json);
    }
    id.setBytesValue(encodedId);
    sourceBytes.bytes = text;
    sourceBytes.length = text.length;
    if (block.isEmpty()) writer.updateDocument(new Term("_id", encodedId), finish());
    else writer.updateDocuments(new Term("_id", encodedId), finishBlock());
  }

  private void read(JsonParser json) throws IOException {
    clock.record++;
    fields.clear();
    block.clear();
    idStart = -1;
    readObject(json, root, fields);
  }

  private void readObject(JsonParser json, Node parent, List<Field> doc) throws IOException {
    for (String key; (key = json.nextFieldName()) != null; ) {
      Node node = parent.child(key);
      if (node == null && parent == root && key.equals("_id")) {
        idStart = (int) json.currentTokenLocation().getByteOffset();
        json.nextToken();
        id.setBytesValue(Uid.encodeId(json.getText()));
        idEnd = (int) json.currentLocation().getByteOffset();
        continue;
      }
      json.nextToken();
      if (node == null) json.skipChildren();
      else readValue(json, node, doc);
    }
  }

  private void readValue(JsonParser json, Node node, List<Field> doc) throws IOException {
    if (json.hasToken(JsonToken.VALUE_NULL)) return;
    if (json.hasToken(JsonToken.START_ARRAY)) {
      while (json.nextToken() != JsonToken.END_ARRAY) readValue(json, node, doc);
    } else if (node.leaves != null) {
      for (Leaf leaf : node.leaves) leaf.add(json, doc);
    } else if (node.nestedPath == null) {
      readObject(json, node, doc);
    } else {
      var child = new ArrayList<>(List.of(node.nestedPath, nestedId, seqNoPoint, seqNo, version));
      readObject(json, node, child);
      block.add(child);
    }
  }

  /** Stores the record without its _id and one comma. */
  private void setSource(byte[] text, int start, int end) {
    int before = idStart, after = idEnd;
    while (text[after] <= ' ') after++;
    if (text[after] == ',') after++;
    else while (text[before] != ',' && before > start + 1) before--;
    sourceBytes.length = before - start + end - after;
    sourceBytes.bytes = ArrayUtil.growNoCopy(sourceBytes.bytes, sourceBytes.length);
    System.arraycopy(text, start, sourceBytes.bytes, 0, before - start);
    System.arraycopy(text, after, sourceBytes.bytes, before - start, end - after);
  }

  private List<Field> finish() {
    long n = nextSeqNo.getAndIncrement();
    seqNo.setLongValue(n);
    seqNoPoint.setLongValue(n);
    fields.add(id);
    fields.add(source);
    fields.add(seqNoPoint);
    fields.add(seqNo);
    fields.add(primaryTerm);
    fields.add(version);
    return fields;
  }

  private List<List<Field>> finishBlock() {
    nestedId.setBytesValue(id.binaryValue());
    block.add(finish());
    return block;
  }
}

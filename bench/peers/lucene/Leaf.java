import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.lucene.document.DoubleField;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.Field.Store;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.FloatField;
import org.apache.lucene.document.InetAddressPoint;
import org.apache.lucene.document.IntField;
import org.apache.lucene.document.InvertableType;
import org.apache.lucene.document.LatLonDocValuesField;
import org.apache.lucene.document.LatLonPoint;
import org.apache.lucene.document.LongField;
import org.apache.lucene.document.SortedNumericDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DocValuesType;
import org.apache.lucene.index.IndexOptions;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.UnicodeUtil;
import org.opensearch.common.network.InetAddresses;
import org.opensearch.common.time.DateFormatter;

/** Adds the parser's current value to a document, in fields that are reused from record to record. */
interface Leaf {
  void add(JsonParser json, List<Field> doc) throws IOException;

  /** Tells pools when a new record starts. */
  final class Clock {
    long record;
  }

  final class Pool<F extends Field> {
    private final List<F> fields = new ArrayList<>();
    private final Clock clock;
    private final Supplier<F> create;
    private long record;
    private int used;

    Pool(Clock clock, Supplier<F> create) {
      this.clock = clock;
      this.create = create;
    }

    F addTo(List<Field> doc) {
      if (record != clock.record) used = 0;
      record = clock.record;
      if (used == fields.size()) fields.add(create.get());
      F field = fields.get(used++);
      doc.add(field);
      return field;
    }
  }

  static Leaf of(Peer.Json spec, Clock clock) {
    String path = spec.text("path");
    switch (spec.text("type")) {
      case "text" -> {
        var pool = new Pool<>(clock, () -> new TextField(path, "", Store.NO));
        return (json, doc) -> pool.addTo(doc).setStringValue(json.getText());
      }
      case "keyword" -> {
        return keyword(spec, clock);
      }
      case "long" -> {
        var pool = new Pool<>(clock, () -> new LongField(path, 0, Store.NO));
        return (json, doc) -> pool.addTo(doc).setLongValue(json.getValueAsLong());
      }
      case "integer", "short", "byte" -> {
        var pool = new Pool<>(clock, () -> new IntField(path, 0, Store.NO));
        return (json, doc) -> pool.addTo(doc).setIntValue(json.getValueAsInt());
      }
      case "double" -> {
        var pool = new Pool<>(clock, () -> new DoubleField(path, 0, Store.NO));
        return (json, doc) -> pool.addTo(doc).setDoubleValue(json.getValueAsDouble());
      }
      case "float" -> {
        var pool = new Pool<>(clock, () -> new FloatField(path, 0, Store.NO));
        return (json, doc) -> pool.addTo(doc).setFloatValue((float) json.getValueAsDouble());
      }
      case "date" -> {
        var pool = new Pool<>(clock, () -> new LongField(path, 0, Store.NO));
        var format = DateFormatter.forPattern(spec.text("format"));
        return (json, doc) -> pool.addTo(doc).setLongValue(millis(json, format));
      }
      case "boolean" -> {
        List<Field> yes = List.of(new StringField(path, "T", Store.NO), new SortedNumericDocValuesField(path, 1));
        List<Field> no = List.of(new StringField(path, "F", Store.NO), new SortedNumericDocValuesField(path, 0));
        return (json, doc) -> doc.addAll(json.getValueAsBoolean() ? yes : no);
      }
      case "ip" -> {
        var type = new FieldType();
        type.setDimensions(1, InetAddressPoint.BYTES);
        type.setDocValuesType(DocValuesType.SORTED_SET);
        var pool = new Pool<>(clock, () -> new Field(path, new byte[InetAddressPoint.BYTES], type));
        return (json, doc) -> pool.addTo(doc).binaryValue().bytes = InetAddressPoint.encode(InetAddresses.forString(json.getText()));
      }
      case "geo_point" -> {
        return point(path, clock);
      }
      default -> throw new IllegalArgumentException(path + ": unknown type");
    }
  }

  private static Leaf keyword(Peer.Json spec, Clock clock) {
    var type = new FieldType(StringField.TYPE_NOT_STORED);
    if (!spec.flag("index")) type.setIndexOptions(IndexOptions.NONE);
    if (spec.flag("doc_values")) type.setDocValuesType(DocValuesType.SORTED_SET);
    var pool = new Pool<>(clock, () -> new Field(spec.text("path"), new BytesRef(), type) {
      @Override
      public InvertableType invertableType() {
        return InvertableType.BINARY; // one term, without a token stream
      }
    });
    int ignoreAbove = spec.integer("ignore_above");
    return (json, doc) -> {
      int length = json.getTextLength();
      if (length > ignoreAbove) return;
      BytesRef term = pool.addTo(doc).binaryValue();
      if (term.bytes.length < 3 * length) term.bytes = new byte[4 * length];
      term.length = UnicodeUtil.UTF16toUTF8(json.getTextCharacters(), json.getTextOffset(), length, term.bytes);
    };
  }

  private static Leaf point(String path, Clock clock) {
    var points = new Pool<>(clock, () -> new LatLonPoint(path, 0, 0));
    var values = new Pool<>(clock, () -> new LatLonDocValuesField(path, 0, 0));
    return (json, doc) -> {
      double lat = Double.NaN, lon = Double.NaN;
      if (json.hasToken(JsonToken.START_OBJECT)) {
        for (String key; (key = json.nextFieldName()) != null; ) {
          json.nextToken();
          if (key.equals("lat")) lat = json.getValueAsDouble();
          else lon = json.getValueAsDouble();
        }
      } else {
        String[] parts = json.getText().split(",");
        if (parts.length != 2) throw new IOException(path + ": a point must be an object or \"lat,lon\"");
        lat = Double.parseDouble(parts[0]);
        lon = Double.parseDouble(parts[1]);
      }
      points.addTo(doc).setLocationValue(lat, lon);
      values.addTo(doc).setLocationValue(lat, lon);
    };
  }

  /** Reads the two usual forms directly, since the server's parser would slow Lucene down. */
  private static long millis(JsonParser json, DateFormatter format) throws IOException {
    if (json.hasToken(JsonToken.VALUE_NUMBER_INT) && format.pattern().endsWith("epoch_millis")) return json.getLongValue();
    String text = json.getText();
    if (text.length() != 20 || text.charAt(10) != 'T' || text.charAt(19) != 'Z') return format.parseMillis(text);
    long day = LocalDate.of(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10)).toEpochDay();
    return (((day * 24 + digits(text, 11, 13)) * 60 + digits(text, 14, 16)) * 60 + digits(text, 17, 19)) * 1000;
  }

  private static int digits(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }
}

import java.io.IOException;
import java.util.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BytesRef;

/**
 * Checks that a segment's skip data, jump tables and term indices lead to what reading in order
 * finds. Merges read in order and searches jump, and CheckIndex tries only a few jumps.
 */
record Jumps(LeafReader leaf) {
  private static final int END = DocIdSetIterator.NO_MORE_DOCS;
  /** A term with fewer documents and fewer occurrences than this has no packed block. */
  private static final int BLOCK = 128;
  /** The longest jump in each round: within a block, over blocks, and over groups of blocks. */
  private static final int[] REACHES = {8, 300, 9_000, 150_000};

  /** A term's postings as read in order. A digest covers one document's positions. */
  private record Expected(int[] docs, int[] freqs, int[] digests) {}

  void check() throws IOException {
    var random = new Random(leaf.maxDoc());
    for (FieldInfo info : leaf.getFieldInfos()) {
      try {
        Terms terms = leaf.terms(info.name);
        if (terms != null) {
          seeks(terms.iterator(), terms.iterator());
          postings(terms, norms(info.name), random);
        }
        column(Column::norms, info.name, random);
        column(Column::docValues, info.name, random);
        if (info.getDocValuesType() == DocValuesType.SORTED_SET) {
          seeks(leaf.getSortedSetDocValues(info.name).termsEnum(), leaf.getSortedSetDocValues(info.name).termsEnum());
        }
      } catch (AssertionError | RuntimeException failure) {
        throw new AssertionError("jumping in field " + info.name, failure);
      }
    }
    stored(random);
  }

  private static void seeks(TermsEnum inOrder, TermsEnum seeker) throws IOException {
    BytesRef gap = new BytesRef(); // the least that is above the previous term
    for (BytesRef term; (term = inOrder.next()) != null; ) {
      Inspector.require(seeker.seekCeil(gap) != TermsEnum.SeekStatus.END && seeker.term().equals(term), "seekCeil", gap);
      Inspector.require(seeker.seekExact(gap) == gap.equals(term), "seekExact", gap);
      Inspector.require(seeker.seekExact(term), "seekExact", term);
      gap = new BytesRef(Arrays.copyOf(BytesRef.deepCopyOf(term).bytes, term.length + 1));
    }
    if (gap.length > 0) Inspector.require(seeker.seekCeil(gap) == TermsEnum.SeekStatus.END, "seekCeil", gap);
  }

  private long[] norms(String field) throws IOException {
    var byDoc = new long[leaf.maxDoc()];
    Arrays.fill(byDoc, 1);
    var norms = leaf.getNormValues(field);
    while (norms != null && norms.nextDoc() != END) byDoc[norms.docID()] = norms.longValue();
    return byDoc;
  }

  private static void postings(Terms terms, long[] norms, Random random) throws IOException {
    int places = terms.hasOffsets() ? PostingsEnum.OFFSETS : PostingsEnum.POSITIONS;
    int most = terms.hasPositions() ? places : terms.hasFreqs() ? PostingsEnum.FREQS : PostingsEnum.NONE;
    for (TermsEnum each = terms.iterator(); each.next() != null; ) {
      if (each.totalTermFreq() < BLOCK) continue;
      int count = each.docFreq();
      var want = new Expected(new int[count], new int[count], new int[count]);
      PostingsEnum inOrder = each.postings(null, most);
      for (int i = 0; i < count; i++) {
        want.docs[i] = inOrder.nextDoc();
        want.freqs[i] = terms.hasFreqs() ? inOrder.freq() : 1;
        want.digests[i] = terms.hasPositions() ? positions(inOrder) : 0;
      }
      try {
        if (terms.hasFreqs()) impacts(each.impacts(PostingsEnum.FREQS), want, norms);
        for (int flags : new int[] {PostingsEnum.NONE, PostingsEnum.FREQS, places}) {
          for (int reach : REACHES) {
            if (flags > most) break;
            advance(each.postings(null, flags), flags, want, reach, random);
            advance(each.impacts(flags | PostingsEnum.FREQS), flags, want, reach, random);
            if (reach > count) break;
          }
        }
      } catch (AssertionError | RuntimeException failure) {
        throw new AssertionError("term " + Dump.quote(each.term()), failure);
      }
    }
  }

  private static int positions(PostingsEnum postings) throws IOException {
    int digest = 0;
    for (int i = postings.freq(); i > 0; i--) {
      digest = 31 * digest + postings.nextPosition();
      digest = 31 * (31 * digest + postings.startOffset()) + postings.endOffset();
    }
    return digest;
  }

  private static void advance(PostingsEnum postings, int flags, Expected want, int reach, Random random) throws IOException {
    for (int i = random.nextInt(reach); i < want.docs.length; i += 1 + random.nextInt(reach)) {
      int target = random.nextBoolean() ? want.docs[i] : i == 0 ? 0 : want.docs[i - 1] + 1;
      if (postings instanceof ImpactsEnum impacts && random.nextBoolean()) impacts.advanceShallow(target);
      Inspector.require(postings.advance(target) == want.docs[i], "advance", target, flags);
      if (i + 1 < want.docs.length && random.nextBoolean()) {
        Inspector.require(postings.nextDoc() == want.docs[++i], "nextDoc after advance", target, flags);
      }
      if (flags != PostingsEnum.NONE) Inspector.require(postings.freq() == want.freqs[i], "freq", target, flags);
      if (flags >= PostingsEnum.POSITIONS && random.nextBoolean()) {
        Inspector.require(positions(postings) == want.digests[i], "positions", target);
      }
    }
    Inspector.require(postings.advance(want.docs[want.docs.length - 1] + 1) == END, "advance past the end", flags);
  }

  /** On every level, some impact scores at least as high as each posting that the level covers. */
  private static void impacts(ImpactsEnum source, Expected want, long[] norms) throws IOException {
    for (int first = 0; first < want.docs.length; ) {
      source.advanceShallow(want.docs[first]);
      Impacts impacts = source.getImpacts();
      int lowestUpTo = impacts.getDocIdUpTo(0), end = first;
      Inspector.require(lowestUpTo >= want.docs[first], "impacts end early", want.docs[first]);
      while (end < want.docs.length && want.docs[end] <= lowestUpTo) end++;
      for (int level = 0; level < impacts.numLevels(); level++) {
        List<Impact> bounds = impacts.getImpacts(level);
        for (int i = first; i < end; i++) {
          boolean bounded = false;
          for (Impact bound : bounds) {
            bounded |= bound.freq >= want.freqs[i] && Long.compareUnsigned(bound.norm, norms[want.docs[i]]) <= 0;
          }
          if (!bounded) Inspector.require(false, "impacts miss a document", want.docs[i], level, bounds);
        }
      }
      first = end;
    }
  }

  private void column(Column.Opener opener, String field, Random random) throws IOException {
    Column inOrder = opener.open(leaf, field);
    if (inOrder == null) return;
    var want = new String[leaf.maxDoc()];
    inOrder.readAll(want, 0);
    for (int reach : REACHES) {
      Column exact = opener.open(leaf, field), next = opener.open(leaf, field);
      for (int doc = random.nextInt(reach); doc < want.length; doc += 1 + random.nextInt(reach)) {
        String got = exact.exact().to(doc) ? exact.values().read() : null;
        Inspector.require(Objects.equals(got, want[doc]), "advanceExact", doc, got, want[doc]);
        if (next.docs().docID() >= doc) continue;
        int found = doc;
        while (found < want.length && want[found] == null) found++;
        Inspector.require(next.docs().advance(doc) == (found < want.length ? found : END), "advance", doc);
        if (found < want.length) Inspector.require(next.values().read().equals(want[found]), "value after advance", doc);
      }
    }
  }

  /** A merge decompresses whole chunks; a fetch decompresses only the blocks that it needs. */
  private void stored(Random random) throws IOException {
    StoredFields whole = ((CodecReader) leaf).getFieldsReader().getMergeInstance(), part = leaf.storedFields();
    for (int doc = 0; doc < leaf.maxDoc(); doc += 1 + random.nextInt(64)) {
      Inspector.require(whole.document(doc).toString().equals(part.document(doc).toString()), "stored fields", doc);
    }
  }
}

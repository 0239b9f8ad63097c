package lucene

// termsIndex writes a field's part of the .tip file, which leads from the prefixes of blocks to their
// addresses. Blocks are finished from the leaves up, so their nodes go straight to the file.
type termsIndex interface {
	start()
	// join finishes the key of the given length that all the longer ones start with. None of those starts
	// with another. The result's text is left for the caller to set.
	join(address termAddress, longer []indexKey, length int) indexKey
	// appendRoot appends what the .tmd file says of the root block, if anything.
	appendRoot(dst []byte, root indexKey) []byte
	// finish ends the field, and appends what the .tmd file says of its index.
	finish(dst []byte, root indexKey) []byte
}

func newTermsIndex(format Format, out *output) termsIndex {
	if format >= Lucene103 {
		return &trieWriter{out: out}
	}
	return &fstWriter{out: out}
}

// termAddress finds the blocks of one prefix.
type termAddress struct {
	offset   int64 // of the first
	hasTerms bool  // in the first
	// floors is empty unless more blocks follow. It is their count as a vint, and for each the byte after the
	// prefix in its first entry and a vlong of its distance from the first block << 1, | 1 if it has terms.
	floors []byte
}

// packed returns the offset << 2, | 2 if the block has terms, | 1 if more follow.
func (a *termAddress) packed() uint64 {
	return uint64(a.offset)<<2 | uint64(oneIf(a.hasTerms)<<1|oneIf(len(a.floors) > 0))
}

// indexKey is a key that is finished, with all longer keys that start with it.
type indexKey struct {
	text []byte
	indexState
}

// indexState is what an edge needs to know about all that lies behind it. A trie needs only the node.
type indexState struct {
	node        int64  // in a transducer, 0 if no key is longer
	output      []byte // how all the values start
	final       bool
	finalOutput []byte // the rest of the value of the key that ends here
}

// sameBranch returns how many of the first keys have one byte at depth, and how many bytes those share.
func sameBranch(keys []indexKey, depth int) (n, shared int) {
	text := keys[0].text
	for n = 1; n < len(keys) && keys[n].text[depth] == text[depth]; {
		n++
	}
	return n, sharedTermPrefix(text, keys[n-1].text)
}

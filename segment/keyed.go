package segment

// A keyed field holds the terms of any number of keys, each after its key and a zero byte. Its name ends in a dot,
// as no other does, and that name followed by a key stands for a field with just the terms of that key.

// KeyedName returns the name of the keyed field that holds the keys below a path.
func KeyedName(path string) string { return path + "." }

// AppendKeyed appends the term that a keyed field has for a key's term. The key has no zero byte.
func AppendKeyed[K string | []byte](dst []byte, key K, term []byte) []byte {
	return append(append(append(dst, key...), 0), term...)
}

// KeyBounds returns the terms of a keyed field between which those of a key lie: from included, and to not.
func KeyBounds(key string) (from, to []byte) {
	return AppendKeyed(nil, key, nil), append([]byte(key), 1)
}

// KeyField describes the field that one key stands for.
func KeyField(name string) *Field {
	return &Field{Name: name, Postings: Docs, Column: TermsColumn, DocValues: true}
}

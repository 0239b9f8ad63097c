package lucene

// fieldInfo is what a reader of documents needs of a field.
type fieldInfo struct {
	number       int
	hasNumbers   bool
	generation   int64  // of its doc values
	format, part string // of its doc values, if the codec chooses those for each field
}

// fieldInfos is a .fnm file.
type fieldInfos struct {
	byName      map[string]*fieldInfo
	softDeletes *fieldInfo   // nil if there is none
	skipIndexed map[int]bool // by number
}

// number returns -1 for a field that the segment lacks.
func (f *fieldInfos) number(name string) int {
	if f.byName[name] == nil {
		return -1
	}
	return f.byName[name].number
}

// readFieldInfos reads what writeFieldInfos writes. Before Lucene 9.4 there was no vector
// encoding, and since 10.0 the kind of a skip index follows the doc values code.
func readFieldInfos(in *input) *fieldInfos {
	const softDeletesFlag, numericCode, firstWithSkipIndex = 8, 1, 2
	format, version := in.anyHeader()
	in.knownFormat(format == "Lucene94FieldInfos" && version >= 0 && version <= 2 || format == "Lucene90FieldInfos" && version == 0, format, version)
	infos := &fieldInfos{byName: map[string]*fieldInfo{}, skipIndexed: map[int]bool{}}
	for range in.vint() {
		name, f := in.string(), &fieldInfo{number: in.vint()}
		if infos.byName[name] = f; in.byte()&softDeletesFlag != 0 {
			infos.softDeletes = f
		}
		in.byte()
		f.hasNumbers = in.byte() == numericCode
		if version >= firstWithSkipIndex && in.byte() != 0 {
			infos.skipIndexed[f.number] = true
		}
		f.generation = in.int64()
		attributes := in.stringMap()
		f.format, f.part = attributes["PerFieldDocValuesFormat.format"], attributes["PerFieldDocValuesFormat.suffix"]
		if in.vint() > 0 {
			in.vint()
			in.vint()
		}
		in.vint()
		if in.byte(); format == "Lucene94FieldInfos" {
			in.byte()
		}
	}
	return infos
}

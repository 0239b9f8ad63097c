package script

// Machine runs a program with its parameters, on one goroutine.
type Machine struct {
	program   *Program
	params    *dict
	documents Documents
	check     func()

	columns map[string]*column
	opened  []*column // the same, in order
	named   []*column // by the index in [Program.fields]
	zones   map[string]value
	decays  []decay
	vectors map[vectorKey]*vector // which are nil where there can be none
	recall  recall

	batch  int // counts the batches
	scores []float32
	row    int

	// These belong to the present run.
	slots, stack   []value
	result, source value
	buffer         []byte
	at             int // the place of the present statement
	steps, bytes   int // that remain
	unchecked      int // steps since the last call of check

	now     int64  // an update's, in milliseconds
	written [8]any // the outermost lists and maps around what is being written as JSON
}

// NewMachine prepares a program for some documents. It calls check now and then, which may raise an error.
func (p *Program) NewMachine(params Params, documents Documents, check func()) *Machine {
	m := &Machine{program: p, params: params.dict, documents: documents, check: check}
	m.slots, m.named = make([]value, p.slots), make([]*column, len(p.fields))
	m.slots[paramsSlot], m.slots[docSlot] = value{kind: mapKind, ref: m.params}, value{kind: docKind}
	m.slots[scoreSlot] = doubleOf(0)
	return m
}

// checkEvery is a few milliseconds of steps.
const checkEvery = 1 << 20

func (m *Machine) spend(steps int) {
	m.steps -= steps
	if m.unchecked += steps; m.steps < 0 || m.unchecked > checkEvery {
		m.pause()
	}
}

func (m *Machine) pause() {
	if m.steps < 0 {
		fail("the script takes more than %d steps", MaxSteps)
	}
	if m.unchecked = 0; m.check != nil {
		m.check()
	}
}

// Spent returns the steps of the last run.
func (m *Machine) Spent() int { return MaxSteps - m.steps }

// spendOn pays for reading a value.
func (m *Machine) spendOn(v value) {
	text, _ := v.ref.(string)
	m.spend(1 + len(text))
}

func (m *Machine) checkRoom(bytes int) {
	if bytes > m.bytes {
		fail("the script makes more than %d MiB of strings, lists and maps", MaxBytes>>20)
	}
}

func (m *Machine) allocate(bytes int) {
	m.checkRoom(bytes)
	m.bytes -= bytes
	m.unchecked += bytes
}

func (m *Machine) guard(work func()) { locate(m.program.source, &m.at, work) }

func (m *Machine) reset() {
	m.steps, m.bytes, m.stack, m.source = MaxSteps, MaxBytes, m.stack[:0], value{}
}

func (m *Machine) run() value {
	m.reset()
	if m.spend(len(m.program.source) / 4); m.program.body.exec(m) == returning {
		return m.result
	}
	return value{kind: contexts[m.program.context].result.primitive}
}

func (m *Machine) runRow(row int) value {
	if m.row = row; m.scores != nil {
		m.slots[scoreSlot] = doubleOf(float64(m.scores[row]))
	}
	return m.run()
}

// Batch is what a machine needs, besides its [Documents], to run the script once for each of some rows.
type Batch struct {
	Rows int
	// Scores has _score for each row, or is nil.
	Scores []float32
	// Numbers, of the kind Long or Double as in a [Column], or else Strings has _value for each row, if any.
	Kind    Kind
	Numbers []int64
	Strings []string
}

func (m *Machine) start(b *Batch) { m.batch, m.scores = m.batch+1, b.Scores }

// each passes on the results of the rows [from, to).
func (m *Machine) each(b *Batch, from, to int, emit func(row int, result value)) {
	run := m.runRow
	if m.recalls(b) {
		run = m.recallRow
	}
	m.guard(func() {
		for row := from; row < to; row++ {
			if b.Numbers != nil {
				m.slots[valueSlot] = value{kind: b.Kind, bits: b.Numbers[row]}
			} else if b.Strings != nil {
				m.slots[valueSlot] = stringOf(b.Strings[row])
			}
			emit(row, run(row))
		}
	})
}

// Numbers puts each row's result into out, as a Long, a Double or a Bool is in a [Column]. out may be b.Numbers.
// If a result is null or a collection, then odd is given its numbers instead; if odd is nil, that is an error.
func (m *Machine) Numbers(b Batch, kind Kind, out []int64, odd func(row int, numbers []int64)) {
	m.start(&b)
	done := 0
	if b.Rows >= minVectorRows && b.Strings == nil {
		done = m.runVector(&b, kind, out)
	}
	if done == b.Rows {
		return
	}
	var numbers []int64
	m.each(&b, done, b.Rows, func(row int, result value) {
		if odd == nil || !result.isNull() && !isCollection(result) {
			out[row] = asNumber(result, kind).bits
			return
		}
		if numbers = numbers[:0]; !result.isNull() {
			for _, element := range m.elements(result) {
				numbers = append(numbers, asNumber(element, kind).bits)
			}
		}
		odd(row, numbers)
	})
}

// asNumber converts a result. As in aggregations, a boolean is 0 or 1, and a date is its milliseconds.
func asNumber(v value, kind Kind) value {
	switch {
	case v.kind == kind:
		return v
	case v.kind == Bool || v.kind == Date:
		v = longOf(v.bits)
	case !numberKinds.has(v.kind):
		fail("the result must be a number, and is %s", v.kind)
	}
	return castNumber(v, kind)
}

// Strings passes on the text of each row's result. If spread is set, null gives none, and a collection several.
func (m *Machine) Strings(b Batch, spread bool, emit func(row int, text string)) {
	m.start(&b)
	m.each(&b, 0, b.Rows, func(row int, result value) {
		switch {
		case result.isNull() && !spread:
			fail("the result must be a string, and is null")
		case spread && isCollection(result):
			for _, element := range m.elements(result) {
				if element.isNull() {
					element = stringOf("")
				}
				text := m.toString(element)
				m.allocate(len(text))
				emit(row, text)
			}
		case !result.isNull():
			emit(row, m.toString(result))
		}
	})
}

// AppendArray runs a batch of one row, and appends the result as JSON: in an array, unless it is one.
func (m *Machine) AppendArray(dst []byte) []byte {
	b := Batch{Rows: 1}
	m.start(&b)
	m.each(&b, 0, 1, func(_ int, result value) {
		if !isCollection(result) {
			result = m.newList([]value{result})
		}
		m.bytes += len(dst)
		dst = m.appendJSON(dst, result, 0)
	})
	return dst
}

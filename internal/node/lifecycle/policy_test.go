package lifecycle

import (
	"bytes"
	"testing"
)

func FuzzAStoredDefinitionReadsAsItself(f *testing.F) {
	f.Add([]byte(`{"policy":{"_meta":{},"phases":{"hot":{"actions":{"rollover":{"max_age":"1d"},"set_priority":{"priority":1}}},"cold":null,
		"warm":{"min_age":"1d","actions":{"allocate":{"require":{"a":"b"}},"forcemerge":{"max_num_segments":1}}},"delete":{"actions":{"delete":{}}}}}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		stored, err := ParseDefinition(body)
		if err != nil {
			return
		}
		if again, err := ParseDefinition([]byte(`{"policy":` + string(stored) + "}")); err != nil || !bytes.Equal(again, stored) {
			t.Errorf("%s has become %s: %v", stored, again, err)
		}
	})
}

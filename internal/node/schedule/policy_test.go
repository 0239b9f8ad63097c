package schedule

import (
	"bytes"
	"testing"
)

func FuzzAStoredDefinitionReadsAsItself(f *testing.F) {
	f.Add([]byte(`{"name":"<s-{now/d}>","schedule":"0 30 1 * * ?","repository":"r","config":{"indices":"a*"},"retention":{"expire_after":"1d","min_count":1}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		stored, err := ParseDefinition(body)
		if err != nil {
			return
		}
		if again, err := ParseDefinition(stored); err != nil || !bytes.Equal(again, stored) {
			t.Errorf("%s has become %s: %v", stored, again, err)
		}
	})
}

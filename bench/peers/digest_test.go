package main

import "testing"

func TestDigestIgnoresFormButNotContent(t *testing.T) {
	want, _ := digestOf([]byte(`{"_id":"a","n":1.0,"s":"x"}` + "\n" + `{"_id":"b"}`))
	for text, same := range map[string]bool{
		`{"_id":"b","_source":{}}` + "\n" + `{"_id":"a","_version":1,"_source":{"s":"x","n":1}}`: true,
		`{"_id":"a","_source":{}}` + "\n" + `{"_id":"b","_source":{"s":"x","n":1}}`:              false,
	} {
		if got, err := digestOf([]byte(text)); err != nil || (got == want) != same {
			t.Errorf("%s: got %v, %v against %v", text, got, err, want)
		}
	}
}

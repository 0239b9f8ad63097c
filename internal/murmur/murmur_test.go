package murmur

import "testing"

func TestWellKnownHashes(t *testing.T) {
	for _, c := range []struct {
		text       string
		seed, want uint32
	}{
		{"", 0, 0}, {"", 1, 0x514e28b7}, {"a", 0x9747b28c, 0x7fa09ea6}, {"ab", 0x9747b28c, 0x74875592},
		{"abc", 0x9747b28c, 0xc84a62dd}, {"abcd", 0x9747b28c, 0xf0478627}, {"Hello, world!", 0x9747b28c, 0x24884cba},
	} {
		if got := Sum([]byte(c.text), c.seed); got != c.want {
			t.Errorf("%q with the seed %#x has the hash %#x, want %#x", c.text, c.seed, got, c.want)
		}
	}
}

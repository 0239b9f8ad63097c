package consensus

import (
	"log/slog"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/peer"
)

func TestAPromiseOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct {
		question
		backs string
	}{
		{question{Founder: "a"}, "a"},
		{question{Founder: "b"}, "a"},
		{question{Founder: "b", Release: true}, "a"},
		{question{Founder: "a", Release: true}, ""},
		{question{Founder: "b"}, "b"},
	} {
		session, err := Embedded{}.Seat(member.Seat{Node: "c", Dir: dir, Network: peer.New(peer.Options{}), Log: slog.New(slog.DiscardHandler)})
		expect.Success(t, err)
		var found finding
		expect.Success(t, session.(*embedded).answer(t.Context(), &step.question, &found))
		if found.Promised != step.backs {
			t.Fatalf("after %+v it backs %q", step.question, found.Promised)
		}
	}
}

func TestOneURLWithoutTLSDoesNotTakeItFromTheOthers(t *testing.T) {
	_, err := External{URLs: []string{"http://127.0.0.1:2379", "https://etcd.invalid:2379"}, Username: "u", Password: "p"}.Seat(member.Seat{})
	expect.Error(t, err, "same scheme")
}

func TestNodesOnOneHostNeedThreePortsEach(t *testing.T) {
	for seed, near := range map[string]bool{"127.0.0.1:9301": true, "127.0.0.1:9298": true, "127.0.0.1:9303": false, "127.0.0.2:9301": false} {
		_, err := Embedded{}.Seat(member.Seat{Dir: t.TempDir(), Address: "127.0.0.1:9300", Seeds: []string{seed}, Network: peer.New(peer.Options{})})
		if (err != nil) != near {
			t.Errorf("%s: got %v", seed, err)
		}
	}
}

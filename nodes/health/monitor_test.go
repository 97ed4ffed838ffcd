package health_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gswam/msgs"
	"gswam/nodes/bus"
	"gswam/nodes/health"
)

func TestReportsFollowTheNodesState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := bus.NewNetwork(bus.Live)
		defer network.Close()
		node, listener := network.Node(), network.Node()
		var newest atomic.Pointer[msgs.DiagnosticStatus]
		monitor, err := health.Start(node, "/car/eyes", health.Input{Name: "images", Needs: [][]string{{"left/image", "left/image/compressed"}}}, slog.New(slog.DiscardHandler))
		if err := errors.Join(err, bus.On(listener, "/diagnostics", func(m *msgs.DiagnosticArray) { newest.Store(&m.Status[0]) })); err != nil {
			t.Fatal(err)
		}
		accepting := true
		camera := node.Queue("left/image", "/car/a", func(m msgs.Message) {
			time.Sleep(30 * time.Millisecond)
			if accepting {
				monitor.Finished(m.(*msgs.Tracks).Header.Stamp, m.(*msgs.Tracks).Valid)
			}
		})
		feed := func(valid bool, lost uint64) {
			for range 20 {
				camera.Put(&msgs.Tracks{Header: msgs.Header{Stamp: node.Now()}, Valid: valid}, lost)
				time.Sleep(100 * time.Millisecond)
			}
		}
		expect := func(level uint8, text string, values ...msgs.KeyValue) {
			t.Helper()
			synctest.Wait()
			last := newest.Load()
			missing := slices.ContainsFunc(values, func(v msgs.KeyValue) bool { return !slices.Contains(last.Values, v) })
			if last.Level != level || !strings.Contains(last.Message, text) || missing {
				t.Errorf("got %+v, want %q and %v", last, text, values)
			}
		}
		time.Sleep(1050 * time.Millisecond)
		expect(msgs.DiagnosticStatusError, "no images arrive on /car/a: check")
		feed(true, 0)
		expect(msgs.DiagnosticStatusOK, "running", health.Value("rate (Hz)", "10.0"), health.Value("median latency (ms)", 30))
		feed(false, 0)
		expect(msgs.DiagnosticStatusWarn, "odometry is lost", health.Value("tracking", "lost"))
		feed(true, 2)
		expect(msgs.DiagnosticStatusWarn, "/car/a are lost in transport", health.Value("lost in transport", 40))
		time.Sleep(4 * time.Second)
		expect(msgs.DiagnosticStatusError, "some were lost in transport", health.Value("rate (Hz)", 0))
		_ = node.Do(func() {
			monitor.Details = func() health.Details { return health.Details{Problem: errors.New("no baseline")} }
		})
		accepting = false
		feed(true, 0)
		expect(msgs.DiagnosticStatusError, "no baseline")
	})
}

package bus_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gswam/msgs"
	"gswam/nodes/bus"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func numbered(number int) *msgs.Tracks { return &msgs.Tracks{Epoch: uint32(number)} }

// diamond feeds 100 inputs to a node whose outputs reach a recorder both directly and through
// a second node. Every handler takes a random time. It returns what the recorder saw, and how long all took.
func diamond(seed uint64) (seen []string, took time.Duration) {
	network := bus.NewNetwork(bus.Lockstep)
	defer network.Close()
	relay := func(stream uint64, from string, to ...string) {
		node, random := network.Node(), rand.New(rand.NewPCG(seed, stream))
		var outputs []bus.Publisher
		for _, topic := range to {
			outputs = append(outputs, must(node.Advertise(topic, &msgs.Tracks{})))
		}
		check(bus.On(node, from, func(m *msgs.Tracks) {
			for _, output := range outputs {
				time.Sleep(time.Duration(random.IntN(20/len(outputs))) * time.Millisecond)
				check(output.Publish(m))
			}
		}))
	}
	relay(1, "image", "tracks", "observation")
	relay(2, "tracks", "actions")
	recorder := network.Node()
	for _, topic := range []string{"observation", "actions"} {
		check(bus.On(recorder, topic, func(m *msgs.Tracks) { seen = append(seen, fmt.Sprint(topic, m.Epoch)) }))
	}
	source, start := must(network.Node().Advertise("image", &msgs.Tracks{})), time.Now()
	for i := range 100 {
		check(source.Publish(numbered(i)))
	}
	network.Drain()
	return seen, time.Since(start)
}

func TestLockstepDeliversAllInOneOrderWhileNodesOverlap(t *testing.T) {
	var want []string
	for i := range 100 {
		want = append(want, fmt.Sprint("actions", i), fmt.Sprint("observation", i))
	}
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(10) {
			seen, took := diamond(seed)
			if !slices.Equal(seen, want) {
				t.Fatalf("seed %d: saw %v", seed, seen)
			}
			if took > 1400*time.Millisecond {
				t.Errorf("seed %d: took %v; one node at a time would take 1.85 s", seed, took)
			}
		}
	})
}

func TestLockstepHoldsTheSourceBackUntilClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, release := bus.NewNetwork(bus.Lockstep), make(chan struct{})
		check(bus.On(network.Node(), "image", func(*msgs.Tracks) { <-release }))
		source := must(network.Node().Advertise("image", &msgs.Tracks{}))
		var sent int
		var err error
		go func() {
			for err = source.Publish(numbered(0)); err == nil; err = source.Publish(numbered(0)) {
				sent++
			}
		}()
		synctest.Wait()
		go network.Close()
		synctest.Wait()
		close(release)
		if sent != 16 || !errors.Is(err, bus.ErrClosed) {
			t.Errorf("sent %d, then %v", sent, err)
		}
	})
}

func TestLiveKeepsTheNewestAndCountsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, release := bus.NewNetwork(bus.Live), make(chan struct{})
		defer network.Close()
		node, source := network.Node(), must(network.Node().Advertise("image", &msgs.Tracks{}))
		var seen []*msgs.Tracks
		check(bus.On(node, "image", func(m *msgs.Tracks) { <-release; seen = append(seen, m) }))
		sent := []*msgs.Tracks{numbered(0), numbered(1), numbered(2), numbered(3)}
		for _, message := range sent {
			check(source.Publish(message))
			synctest.Wait()
		}
		close(release)
		network.Drain()
		if !slices.Equal(seen, []*msgs.Tracks{sent[0], sent[3]}) {
			t.Errorf("saw %v, want the very first and last messages", seen)
		}
		if got := node.Traffic()[0]; got != (bus.Traffic{Topic: "image", Resolved: "image", Received: 4, Dropped: 2}) {
			t.Errorf("counted %+v", got)
		}
	})
}

func TestTopicsMatchByNameAndTypeAndMayLatch(t *testing.T) {
	network := bus.NewNetwork(bus.Lockstep)
	defer network.Close()
	source, node := must(network.Node().Advertise("/tf_static", &msgs.Tracks{})), network.Node()
	check(source.Publish(numbered(7)))
	check(bus.On(node, "/tf_static", func(*msgs.Actor) { t.Error("got another type") }))
	check(bus.On(node, "/tf", func(*msgs.Tracks) { t.Error("got another topic") }))
	if source.Wanted() || source.Publish(&msgs.Actor{}) == nil {
		t.Error("the topic is wanted by nobody, and carries one type")
	}
	var got uint32
	check(bus.On(node, "/tf_static", func(m *msgs.Tracks) { got = m.Epoch }))
	network.Drain()
	if got != 7 || !source.Wanted() {
		t.Errorf("a late subscriber got %d", got)
	}
}

func TestServicesAnswerAndOnlyLiveTimersTick(t *testing.T) {
	for mode, want := range map[bus.Mode]uint32{bus.Live: 13, bus.Lockstep: 10} {
		synctest.Test(t, func(t *testing.T) {
			network := bus.NewNetwork(mode)
			defer network.Close()
			node, ticks := network.Node(), 0
			node.Every(time.Second, func() { ticks++ })
			check(bus.Answer(node, "add", func(m *msgs.Tracks) *msgs.Tracks { return numbered(int(m.Epoch) + ticks) }))
			time.Sleep(3500 * time.Millisecond)
			if got := must(network.Call("add", numbered(10))).(*msgs.Tracks).Epoch; got != want {
				t.Errorf("mode %d: got %d, want %d", mode, got, want)
			}
			if _, err := network.Call("add", &msgs.Actor{}); err == nil {
				t.Error("a request of another type was answered")
			}
		})
	}
}

package bags

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"gswam/bags/folder"
	"gswam/calib/rig"
	"gswam/msgs"
	"gswam/msgs/pixels"
)

// NoFrame is the Frame of every message but the image that begins a frame: the reference camera's left one, while that camera lives.
const NoFrame = -1

// decodeAhead is how many images may be decoding or decoded before their turn.
const decodeAhead = 4

// Message is one input of the nodes.
type Message struct {
	Topic     string // one of this package's constants, or a rig.Camera's topic
	Value     msgs.Message
	TimeNanos int64 // when it was recorded
	// Frame is the number of the frame that an image begins: the one in its KITTI file name, else its index from 0.
	Frame int

	from route
}

// Stamp returns the stamp of an image, and zero for any other message.
func (m Message) Stamp() msgs.Time {
	if h := header(m.Value); h != nil {
		return h.Stamp
	}
	return msgs.Time{}
}

// header returns an image's header, or nil for any other message.
func header(message msgs.Message) *msgs.Header {
	switch m := message.(type) {
	case *msgs.Image:
		return &m.Header
	case *msgs.CompressedImage:
		return &m.Header
	}
	return nil
}

// AsRecorded yields the calibration and the static transforms, then the messages of the chosen frames in
// time order. Compressed images stay so. An error ends it.
func (c *Cameras) AsRecorded() iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		reference := c.Rig[0].Layout()
		w := window{frames: c.frames, pacer: rig.NewPacer(len(c.Rig)), twinned: reference.Stereo || reference.Depth, surround: len(c.Rig) > 1, held: slices.Clone(c.preamble)}
		for _, routes := range c.routes {
			w.hasPoses = w.hasPoses || routes[0].topic == Odometry || routes[0].topic == TF
		}
		for m, err := range c.routed() {
			if err != nil {
				yield(Message{}, err)
				return
			}
			for _, m := range w.pass(m) {
				if m.Frame != NoFrame && c.images != nil {
					m.Frame = c.images.Frames[0][m.Frame].Number
				}
				if _, compressed := m.Value.(*msgs.CompressedImage); compressed && m.from.stream == rig.Depth {
					m.Topic += "/compressedDepth"
				} else if compressed {
					m.Topic += "/compressed"
				}
				if !yield(m, nil) {
					return
				}
			}
			if w.done() {
				return
			}
		}
	}
}

// routed yields every message that the nodes may need, under their names for it.
func (c *Cameras) routed() iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		for r, err := range c.decode(slices.Collect(maps.Keys(c.routes))...) {
			if err != nil {
				yield(Message{}, err)
				return
			}
			for _, to := range c.routes[r.Topic] {
				if !yield(c.message(to, r.value, r.TimeNanos), nil) {
					return
				}
			}
		}
	}
}

// Messages is AsRecorded as a replay takes it. One camera's images are all used, so they are decompressed ahead.
// Of a surround rig's, the subscriber decompresses those that it uses, and only to the size that it needs.
func (c *Cameras) Messages() iter.Seq2[Message, error] {
	if len(c.Rig) > 1 {
		return c.AsRecorded()
	}
	return c.Decompressed()
}

// Decompressed is AsRecorded with the images decompressed, a few ahead of their turn on other goroutines.
// An image that will not decompress is passed on compressed, so that its subscriber reports the error.
func (c *Cameras) Decompressed() iter.Seq2[Message, error] {
	type pending struct {
		Message
		err   error
		ready sync.WaitGroup
	}
	return func(yield func(Message, error) bool) {
		const queueLength = 1024 // small messages must not hold up the decoding of the images behind them
		queue, images, stop := make(chan *pending, queueLength), make(chan struct{}, decodeAhead), make(chan struct{})
		go func() {
			defer close(queue)
			var last *msgs.CompressedImage // a picture with two views comes on both sides' topics
			var decompress func() (*msgs.Image, error)
			for m, err := range c.AsRecorded() {
				p := &pending{Message: m, err: err}
				if header(m.Value) != nil {
					select {
					case images <- struct{}{}:
					case <-stop:
						return
					}
				}
				if compressed, ok := m.Value.(*msgs.CompressedImage); ok && m.from.stream != rig.Depth {
					if compressed != last {
						last, decompress = compressed, sync.OnceValues(func() (*msgs.Image, error) { return pixels.Decompress(compressed) })
					}
					own := decompress
					p.ready.Go(func() { p.Message = c.decompressed(m, own) })
				}
				select {
				case queue <- p:
				case <-stop:
					return
				}
			}
		}()
		defer func() {
			close(stop)
			for p := range queue { // the caller may close the recording next
				p.ready.Wait()
			}
		}()
		for p := range queue {
			if p.ready.Wait(); header(p.Value) != nil {
				<-images
			}
			if !yield(p.Message, p.err) || p.err != nil {
				return
			}
		}
	}
}

func (c *Cameras) decompressed(m Message, decompress func() (*msgs.Image, error)) Message {
	image, err := decompress()
	if err == nil {
		m.Topic, m.Value = m.from.topic, image
	} else if c.images != nil {
		frames := c.images.Frames[min(m.from.stream, len(c.images.Frames)-1)]
		at := slices.IndexFunc(frames, func(f folder.Frame) bool { return f.Nanos == m.TimeNanos })
		c.nameDamagedFile.Do(func() { c.log.Warn("an image file cannot be decoded", "file", frames[at].Path) })
	}
	return m
}

package video

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"gswam/msgs"
)

const (
	// MostWaiting is how many packets may await their pictures.
	MostWaiting = 256
	// mostReordered is how many packets a picture may come out behind.
	mostReordered = 16
	// Packets go to ffmpeg in the IVF container, whose lengths let it decode each at once. A packet's time there is its number.
	packetRateHz = 25
)

// ErrBehind is returned for a packet that found too many before it without a picture.
var ErrBehind = errors.New("ffmpeg gives no pictures for the video's packets; check that they are H.264 or H.265 in Annex B form, one picture each")

// Picture is a decoded image, with the header of its packet. Packets are numbered from 0 as they are accepted.
type Picture struct {
	*msgs.Image
	Packet int
}

// Decoder decodes one camera's packets. Its zero value is ready, and starts ffmpeg at the first key frame.
type Decoder struct {
	process  *process
	packets  chan []byte
	pictures chan Picture
	accepted int
	ended    bool

	mu      sync.Mutex
	waiting []waiting
	err     error
	// How many pictures have come, the number that ffmpeg gave the last, and whether there are B-frames.
	shown, last int
	reordered   bool
}

type waiting struct {
	number int
	header msgs.Header
}

// Write queues a packet without blocking, and returns its number, or -1 if it comes before the first key frame.
func (d *Decoder) Write(m *msgs.CompressedImage) (number int, err error) {
	opens, picture := contents(m)
	if d.process == nil {
		if !opens {
			return -1, nil
		}
		if err := d.open(codecOf(m)); err != nil {
			return -1, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err != nil {
		return -1, d.err
	} else if len(d.waiting) >= MostWaiting || len(d.packets) == cap(d.packets) {
		return -1, ErrBehind
	}
	number, d.accepted = d.accepted, d.accepted+1
	if picture {
		d.waiting = append(d.waiting, waiting{number, m.Header})
	}
	d.packets <- append(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, uint32(len(m.Data))), uint64(number)), m.Data...)
	return number, nil
}

func (d *Decoder) open(codec string) (err error) {
	// Threads that each take a frame would hold pictures back.
	if d.process, err = start("", "-nofind_stream_info", "-probesize", "32", "-thread_type", "slice", "-f", "ivf", "-c:v", codec, "-i", "pipe:0", "-copyts"); err != nil {
		return err
	}
	d.packets, d.pictures = make(chan []byte, MostWaiting+1), make(chan Picture, 1)
	header := binary.LittleEndian.AppendUint32([]byte("DKIF\x00\x00\x20\x00H264\x00\x00\x00\x00"), packetRateHz)
	d.packets <- append(binary.LittleEndian.AppendUint32(header, 1), make([]byte, 8)...)
	go func() {
		defer d.process.input.Close()
		for packet := range d.packets {
			_, _ = d.process.input.Write(packet) // if ffmpeg has ended, the reader says why
		}
	}()
	go d.read()
	return nil
}

func (d *Decoder) read() {
	defer close(d.pictures)
	for {
		image, at, err := d.process.next()
		if err != nil {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.err = err
			return
		}
		if own, found := d.claim(int((at*packetRateHz + time.Second/2) / time.Second)); found {
			image.Header = own.header
			d.pictures <- Picture{image, own.number}
		}
	}
}

// claim returns the packet of the picture that ffmpeg gives a number. With B-frames its numbers are guesses, which shows in
// their going back, or in their skipping a picture right at the start. Each picture then takes the earliest stamp that is left.
func (d *Decoder) claim(number int) (_ waiting, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	own := slices.IndexFunc(d.waiting, func(w waiting) bool { return w.number == number })
	d.reordered = d.reordered || d.shown > 0 && (number <= d.last || own > 0 && d.shown < mostReordered)
	if next := d.waiting[:min(len(d.waiting), mostReordered)]; d.reordered && len(next) > 0 {
		own = slices.Index(next, slices.MinFunc(next, func(a, b waiting) int { return int(a.header.Stamp.Sub(b.header.Stamp)) }))
	}
	if d.last = number; own < 0 {
		return waiting{}, false
	}
	claimed := d.waiting[own]
	d.waiting = slices.DeleteFunc(d.waiting, func(w waiting) bool {
		return w == claimed || !d.reordered && (w.number < number-mostReordered || d.shown == 0 && w.number < number) // those had no picture
	})
	d.shown++
	return claimed, true
}

// Pictures gives the pictures in the order in which they are shown, and closes after End or a failure. It is nil before the first key frame.
func (d *Decoder) Pictures() <-chan Picture { return d.pictures }

// End says that no more packets will come, so that the last pictures come out.
func (d *Decoder) End() {
	if d.process != nil && !d.ended {
		d.ended = true
		close(d.packets)
	}
}

// Err returns why Pictures closed, unless it was for End.
func (d *Decoder) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if errors.Is(d.err, io.EOF) {
		return nil
	}
	return d.err
}

// Close stops ffmpeg.
func (d *Decoder) Close() {
	if d.End(); d.process != nil {
		_ = d.process.cmd.Process.Kill() // it may have ended
		for range d.pictures {           //nolint:revive // The reader must get to its end.
		}
	}
}

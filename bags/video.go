package bags

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"gswam/bags/record"
	"gswam/msgs"
	"gswam/msgs/pixels/video"
)

// openVideo makes a video file one topic of raw images.
func (f *bagFile) openVideo() error {
	file, err := video.OpenFile(f.path)
	if err != nil {
		return err
	}
	topic := record.TopicOf("/video/image", new(msgs.Image))
	f.closers = append(f.closers, func() error { file.Close(); return nil })
	f.format, f.Index, topic.Count = videoFormat, &record.Index{Topics: []*record.Topic{topic}}, len(file.Times)
	for i, at := range file.Times {
		f.Spans = append(f.Spans, record.Span{StartNanos: int64(at), Load: func(wanted record.Filter) ([]record.Record, error) {
			if !wanted(topic) {
				return nil, nil
			}
			image, err := file.Frame(i)
			if image == nil {
				return nil, err
			}
			image.Header.FrameID = "camera_optical"
			return []record.Record{{Topic: topic, TimeNanos: int64(at), Data: msgs.Marshal(image)}}, nil
		}})
	}
	return nil
}

const (
	videoFormat = "video file"
	// videoLead is how many packets ffmpeg is given beyond the one whose picture is awaited; B-frames need up to 16.
	videoLead = 20
	// videoPatience is how long a picture is awaited before ffmpeg is given another packet.
	videoPatience = 2 * time.Second
)

// videoStream is one topic's packets on their way through ffmpeg.
type videoStream struct {
	video.Decoder
	name             string
	written, skipped int
	shown            int            // pictures
	ahead            *video.Picture // which came out in place of an earlier packet's
	stalled          bool           // ffmpeg has been silent, so it gets packets without a wait
}

// slot is a record that waits for its turn, or for its picture.
type slot struct {
	decoded
	stream *videoStream
	packet int
}

// decoded is a record's message.
type decoded struct {
	record.Record
	value msgs.Message
}

// decode yields the messages of some topics, with each video packet replaced by a picture. The order does not depend on ffmpeg's speed.
func (r *Recording) decode(topics ...*record.Topic) iter.Seq2[decoded, error] {
	return func(yield func(decoded, error) bool) {
		q := videoQueue{streams: map[*record.Topic]*videoStream{}}
		defer func() {
			for _, s := range q.streams {
				s.Close()
			}
		}()
		release := func(ended bool, err error) bool {
			for err == nil {
				var next *decoded
				if next, err = q.pop(ended); next == nil {
					break
				} else if !yield(*next, nil) {
					return false
				}
			}
			if err != nil {
				yield(decoded{}, err)
			}
			return err == nil
		}
		for m, err := range r.Records(topics...) {
			if err == nil {
				err = q.push(m)
			}
			if !release(false, err) {
				return
			}
		}
		if !release(true, nil) {
			return
		}
		for _, s := range q.streams {
			if s.shown == 0 {
				yield(decoded{}, fmt.Errorf("the video on %q has no key frame with its parameter sets; record from the stream's start, or make the encoder repeat them", s.name))
				return
			} else if s.skipped > 0 {
				r.log.Warn("the video's packets before its first key frame cannot be decoded", "topic", s.name, "packets", s.skipped)
			}
		}
	}
}

// videoQueue holds messages back until the pictures before them have come.
type videoQueue struct {
	slots   []slot
	streams map[*record.Topic]*videoStream
}

func (q *videoQueue) push(r record.Record) error {
	value, err := Decode(r)
	packet := video.Packet(value)
	if packet == nil {
		q.slots = append(q.slots, slot{decoded: decoded{r, video.AsCompressed(value)}})
		return err
	}
	s := cmp.Or(q.streams[r.Topic], &videoStream{name: r.Topic.Name})
	q.streams[r.Topic] = s
	number, err := s.Write(packet)
	if err != nil {
		return fmt.Errorf("%q: %w", s.name, err)
	} else if number < 0 {
		s.skipped++
		return nil
	}
	s.written, q.slots = number+1, append(q.slots, slot{decoded{Record: r}, s, number})
	return nil
}

// pop returns the next message, or nil if more must be pushed first.
func (q *videoQueue) pop(ended bool) (*decoded, error) {
	// mostSlots keeps a video topic that has stopped from holding back the rest of the recording.
	const mostSlots = 4096
	for len(q.slots) > 0 {
		first, s := q.slots[0], q.slots[0].stream
		if s == nil {
			q.slots = q.slots[1:]
			return &first.decoded, nil
		}
		last := ended || s.written == first.Topic.Count-s.skipped
		if last {
			s.End()
		} else if s.written-first.packet <= videoLead && len(q.slots) < mostSlots {
			break
		}
		if came, err := s.await(last); err != nil || !came && len(q.slots) < mostSlots {
			return nil, err
		}
		// A packet without a picture gives up its slot, unless it is the last and pictures remain.
		picture, final := s.ahead, last && first.packet == s.written-1
		if !final || picture == nil {
			q.slots = q.slots[1:]
		}
		if picture != nil && (picture.Packet <= first.packet || final) {
			s.ahead, s.shown, first.value = nil, s.shown+1, picture.Image
			return &first.decoded, nil
		}
	}
	return nil, nil //nolint:nilnil // Nothing is due yet.
}

// await sets ahead to the next picture, or nil at the end, and reports false if neither has come in time.
func (s *videoStream) await(last bool) (came bool, _ error) {
	if s.ahead != nil {
		return true, nil
	}
	var timeout <-chan time.Time
	if !last && s.stalled {
		timeout = time.After(videoPatience / 100)
	} else if !last {
		timeout = time.After(videoPatience)
	}
	select {
	case picture, open := <-s.Pictures():
		if s.stalled = false; open {
			s.ahead = &picture
		} else if err := s.Err(); err != nil {
			return false, fmt.Errorf("%q: %w", s.name, err)
		}
		return true, nil
	case <-timeout:
		s.stalled = true
		return false, nil
	}
}

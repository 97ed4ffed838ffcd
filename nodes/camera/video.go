package camera

import (
	"errors"
	"fmt"
	"time"

	"gswam/msgs"
	"gswam/msgs/pixels/video"
	"gswam/nodes/bus"
)

// pictureWait is how long a handler waits for ffmpeg. A picture that takes longer is picked up with the next packet.
const pictureWait = 50 * time.Millisecond

// liveVideo is the decoding of one stream's packets as they come.
type liveVideo struct {
	video.Decoder
	backlog  backlog
	reorders bool // a picture has come out behind a later packet
}

// listenToVideo subscribes to the two video transports, where their packages are installed.
func (in *Intake) listenToVideo(b bus.Bus, s *stream, image string) (err error) {
	receive := func(m msgs.Message) { in.receiveCompressed(s, video.AsCompressed(m).(*msgs.CompressedImage)) }
	for _, failure := range []error{b.Subscribe(image+"/ffmpeg", new(msgs.FFMPEGPacket), receive), b.Subscribe(image+"/foxglove", new(msgs.CompressedVideo), receive)} {
		if !errors.Is(failure, bus.ErrNotInstalled) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (in *Intake) receiveCompressed(s *stream, m *msgs.CompressedImage) {
	if video.Packet(m) == nil {
		in.receive(s, rawImage{header: m.Header, image: m})
		return
	}
	if s.heard() && !s.latest.fromVideo && m.Header.Stamp.Sub(s.latest.header.Stamp).Abs() < time.Second {
		s.stopVideo() // another transport brings the same images
		return
	}
	if s.video == nil {
		s.video = new(liveVideo)
	}
	switch picture, err := s.video.decode(m); {
	case err != nil: // decoding starts afresh at the next key frame
		s.stopVideo()
		in.setProblem(fmt.Errorf("%s camera: %w", s.name, err))
	case picture != nil:
		in.receive(s, rawImage{header: picture.Header, image: picture, fromVideo: true})
	case s.video.Pictures() == nil:
		in.once(in.log.Info, "waiting for the video's next key frame")
	}
}

func (s *stream) stopVideo() {
	if s.video != nil {
		s.video.Close()
	}
	s.video = nil
}

// decode takes a packet, and returns the newest picture that is ready, if any. Every packet must be decoded,
// so a node that has fallen behind catches up by dropping their pictures.
func (v *liveVideo) decode(m *msgs.CompressedImage) (newest *msgs.Image, _ error) {
	number, err := v.Write(m)
	if number < 0 {
		return nil, err
	}
	behind := v.backlog.skips(time.Duration(m.Header.Stamp.Nanos()), time.Duration(time.Now().UnixNano()))
	for timeout := time.After(pictureWait); ; {
		select {
		case picture, open := <-v.Pictures():
			if !open {
				return nil, errors.Join(errors.New("ffmpeg has ended"), v.Err())
			}
			if newest = picture.Image; picture.Packet < number && (!v.reorders || len(v.Pictures()) > 0) {
				continue
			}
		case <-timeout:
			v.reorders = newest != nil
		}
		if behind {
			return nil, nil //nolint:nilnil // No picture is no fault.
		}
		return newest, nil
	}
}

// backlog tells when packets are queueing up, from how the wall clock runs against their stamps.
type backlog struct {
	stamp, handled time.Duration // of the last packet
	debt           time.Duration // how far the handling has fallen behind
	pace           time.Duration // how slowly packets come, where that is slower than their stamps, as from a slowed bag
	skipped        bool
}

// skips reports whether a packet that is handled now has waited for so long that its picture should be dropped.
func (b *backlog) skips(stamp, now time.Duration) bool {
	period, step := stamp-b.stamp, now-b.handled
	switch {
	case b.handled == 0 || period <= 0:
		b.debt = 0
	case b.skipped && step > period*3/4: // skipping gained nothing, so no packet was waiting
		b.debt, b.pace = 0, min(step, time.Second)
	default:
		b.debt = max(0, b.debt+step-max(period, b.pace))
		b.pace -= b.pace / 256
	}
	b.stamp, b.handled, b.skipped = stamp, now, b.debt > 2*max(period, b.pace) && period > 0
	return b.skipped
}

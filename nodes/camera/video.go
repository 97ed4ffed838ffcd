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
	last     time.Duration // the stamp of the last packet
	leastLag time.Duration // between a stamp and the wall clock
	reorders bool          // a picture has come out behind a later packet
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
	behind := v.behind(time.Duration(m.Header.Stamp.Nanos()), number)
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

// behind reports whether a packet has waited for so long that the next must have come.
func (v *liveVideo) behind(stamp time.Duration, number int) bool {
	lag, period := time.Duration(time.Now().UnixNano())-stamp, stamp-v.last
	// The least lag follows a clock that runs slow, such as a paused bag's.
	if v.leastLag += period / 4; number == 0 || lag < v.leastLag || lag > v.leastLag+time.Second {
		v.leastLag = lag
	}
	v.last = stamp
	return period > 0 && lag > v.leastLag+2*period
}

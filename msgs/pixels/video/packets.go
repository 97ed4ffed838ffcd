package video

import (
	"bytes"
	"regexp"

	"gswam/msgs"
)

var (
	h264Name = regexp.MustCompile(`(?i)264|\bavc1?\b`)
	hevcName = regexp.MustCompile(`(?i)265|hevc`)
)

// AsCompressed returns an FFMPEGPacket or a CompressedVideo as the CompressedImage that says the same, and any other message as it is.
func AsCompressed(message msgs.Message) msgs.Message {
	switch m := message.(type) {
	case *msgs.FFMPEGPacket:
		return &msgs.CompressedImage{Header: m.Header, Format: m.Encoding, Data: m.Data}
	case *msgs.CompressedVideo:
		return &msgs.CompressedImage{Header: msgs.Header{Stamp: m.Timestamp, FrameID: m.FrameID}, Format: m.Format, Data: m.Data}
	}
	return message
}

// Packet returns a message that holds H.264 or H.265, or nil for any other.
func Packet(message msgs.Message) *msgs.CompressedImage {
	if m, ok := AsCompressed(message).(*msgs.CompressedImage); ok && codecOf(m) != "" {
		return m
	}
	return nil
}

// codecOf returns ffmpeg's name for a packet's codec. Publishers give the codec's name, or their encoder's.
func codecOf(m *msgs.CompressedImage) string {
	switch {
	case h264Name.MatchString(m.Format):
		return "h264"
	case hevcName.MatchString(m.Format):
		return "hevc"
	}
	return ""
}

// contents reports whether a packet holds a sequence parameter set, so that decoding can begin there, and whether it holds a picture.
func contents(m *msgs.CompressedImage) (opens, picture bool) {
	const h264LastSlice, h264Sequence, hevcVideo, hevcSequence = 5, 7, 32, 33
	hevc := codecOf(m) == "hevc"
	for _, unit := range bytes.Split(m.Data, []byte{0, 0, 1})[1:] {
		switch {
		case len(unit) == 0:
		case hevc:
			kind := unit[0] >> 1 & 63
			opens, picture = opens || kind == hevcVideo || kind == hevcSequence, picture || kind < hevcVideo
		default:
			kind := unit[0] & 31
			opens, picture = opens || kind == h264Sequence, picture || kind <= h264LastSlice
		}
	}
	return opens, picture
}

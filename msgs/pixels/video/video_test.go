package video

import (
	"bufio"
	"bytes"
	"testing"

	"gswam/msgs"
)

func TestDecodingOpensAtAParameterSet(t *testing.T) {
	for _, c := range []struct {
		format, data string
		want         bool
	}{
		{"libx264", "\x00\x00\x01\x09\x10\x00\x00\x00\x01\x67", true}, {"h264", "\x00\x00\x01\x41\x67", false}, {"h264", "\x00\x00\x01", false},
		{"H265", "\x00\x00\x01\x40\x01", true}, {"hevc", "\x00\x00\x01\x02\x01", false},
	} {
		if got, _ := contents(Packet(&msgs.CompressedVideo{Format: c.format, Data: []byte(c.data)})); got != c.want {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

// FuzzPacketsAndPictures takes the same bytes as a packet, and as what ffmpeg writes.
func FuzzPacketsAndPictures(f *testing.F) {
	f.Add("h264", []byte("\x00\x00\x01\x67"))
	f.Add("hevc", []byte("P6\n2 2\n255\n 123456789\n\n"))
	f.Fuzz(func(t *testing.T, format string, data []byte) {
		contents(&msgs.CompressedImage{Format: format, Data: data})
		if m, err := readPPM(bufio.NewReader(bytes.NewReader(data))); err == nil && !bytes.Contains(data, m.Data) {
			t.Errorf("read %q", m.Data)
		}
	})
}

// Package videotest makes video for tests, in which each frame's brightness tells its number.
package videotest

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"gswam/internal/testdata"
)

// The size of the pictures, and how many there are. Every fifth is a key frame.
const (
	Width  = 64
	Height = 48
	Frames = 30
)

// Number returns the frame that a picture's bytes show.
func Number(rgb []byte) int { return (int(rgb[1]) + 4) / 8 }

// Encode returns what ffmpeg writes of the frames at 10 Hz, given its output's arguments.
func Encode(t testing.TB, output ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		testdata.Missing(t, "needs ffmpeg on the PATH")
	}
	var frames []byte
	for n := range Frames {
		frames = append(frames, bytes.Repeat([]byte{byte(8 * n)}, 3*Width*Height)...)
	}
	input := fmt.Sprintf("-v error -f rawvideo -pix_fmt rgb24 -s %dx%d -r 10 -i - -pix_fmt yuv420p -qp 1", Width, Height)
	cmd := exec.Command("ffmpeg", append(strings.Fields(input), output...)...)
	cmd.Stdin = bytes.NewReader(frames)
	encoded, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// Packets returns the frames as "h264" or "hevc" in the order of their decoding, with some B-frames in a row.
func Packets(t testing.TB, codec string, bFrames int) (packets [][]byte) {
	t.Helper()
	parameters := fmt.Sprintf("aud=1:keyint=5:scenecut=0:b-adapt=0:open-gop=0:repeat-headers=1:bframes=%d", bFrames)
	encoder, delimiter := "x264", []byte("\x00\x00\x00\x01\x09")
	if codec == "hevc" {
		encoder, delimiter = "x265", []byte("\x00\x00\x00\x01\x46")
	}
	for _, unit := range bytes.Split(Encode(t, "-c:v", "lib"+encoder, "-"+encoder+"-params", parameters, "-f", codec, "-"), delimiter)[1:] {
		packets = append(packets, append(bytes.Clone(delimiter), unit...))
	}
	return packets
}

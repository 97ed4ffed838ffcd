package msgs

import (
	"bytes"
	"reflect"
	"testing"
)

func TestKnownBytes(t *testing.T) {
	want := &CompressedImage{Header: Header{Stamp: Time{1, 2}, FrameID: "ab"}, Format: "png", Data: []byte{9}}
	little := []byte("\x00\x01\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00ab\x00\x00\x04\x00\x00\x00png\x00\x01\x00\x00\x00\x09")
	big := []byte("\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x03ab\x00\x00\x00\x00\x00\x04png\x00\x00\x00\x00\x01\x09")
	if got := Append([]byte{1}, want)[1:]; !bytes.Equal(got, little) {
		t.Errorf("wrote %q, want %q", got, little)
	}
	for name, read := range map[string]func(Message) error{
		"little-endian": func(m Message) error { return Unmarshal(little, m) },
		"big-endian":    func(m Message) error { return Unmarshal(big, m) },
	} {
		got := new(CompressedImage)
		if err := read(got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read %+v, %v", name, got, err)
		}
	}
}

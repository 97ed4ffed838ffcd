package pixels

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zlib"

	"gswam/internal/testdata"
	"gswam/msgs"
)

func noise(count int, seed uint8) []byte {
	data := make([]byte, count)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func decode(t testing.TB, m *msgs.Image) []byte {
	t.Helper()
	picture, err := new(Decoder).Decode(m)
	if err != nil {
		t.Fatal(err)
	}
	return picture.Pix
}

func decompress(t testing.TB, format string, data []byte) []byte {
	t.Helper()
	raw, err := Decompress(&msgs.CompressedImage{Format: format, Data: data})
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, raw)
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAgreesWithOpenCV(t *testing.T) {
	const width, height = 64, 48 // as in the script
	folder := t.TempDir()
	if out, err := exec.Command(testdata.Python(t), "testdata/opencv_images.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	inputs, _ := filepath.Glob(filepath.Join(folder, "*.in"))
	if len(inputs) != 27 {
		t.Fatalf("the script wrote %d images", len(inputs))
	}
	for _, path := range inputs {
		name, data, want := strings.TrimSuffix(filepath.Base(path), ".in"), read(t, path), read(t, path+".rgb")
		var got []byte
		if strings.HasPrefix(name, "jpeg") || strings.HasPrefix(name, "png") {
			got = decompress(t, name, data)
		} else {
			got = decode(t, &msgs.Image{Width: width, Height: height, Encoding: name, Step: uint32(len(data) / height), Data: data})
		}
		tolerance := map[string]int{"jpe": 4, "yuv": 1, "yuy": 1, "uyv": 1, "nv1": 1, "nv2": 1, "i42": 1, "yv1": 1}[name[:3]]
		for i := range want {
			x, y := i/3%width, i/3/width
			edge := x == 0 || y == 0 || x == width-1 || y == height-1 // where OpenCV copies a mosaic's neighbour
			if gap := int(got[i]) - int(want[i]); max(gap, -gap) > tolerance && (!edge || !strings.HasPrefix(name, "bayer")) {
				t.Errorf("%s at (%d, %d): got %d, OpenCV %d", name, x, y, got[i], want[i])
				break
			}
		}
	}
}

func TestPaddingChangesNothingAndShortDataIsRefused(t *testing.T) {
	for name, e := range encodings {
		if e.chromaRows > 0 {
			continue // TestChromaPlanes has those
		}
		for _, width := range []int{2, 5, 8} {
			const height, padding = 3, 7
			rowBytes := width * e.channels
			if e.deep {
				rowBytes *= 2
			}
			packed := &msgs.Image{Width: uint32(width), Height: height, Encoding: name, Step: uint32(rowBytes), Data: noise(rowBytes*height, 1)}
			padded := *packed
			padded.Step += padding
			padded.Data = bytes.Join(slices.Collect(slices.Chunk(packed.Data, rowBytes)), noise(padding, 2))
			if !bytes.Equal(decode(t, packed), decode(t, &padded)) {
				t.Errorf("%s, width %d: padding changed the picture", name, width)
			}
			packed.Step--
			padded.Data = padded.Data[1:]
			for _, short := range []*msgs.Image{packed, &padded} {
				if _, err := new(Decoder).Decode(short); !errors.Is(err, ErrShort) {
					t.Errorf("%s, width %d: a short image gave %v", name, width, err)
				}
			}
		}
	}
}

func TestTwelveBitsInSixteenKeepTheirBrightness(t *testing.T) {
	var d Decoder
	for _, c := range []struct{ data, want string }{
		{"\x0f\xff\x08\x00\x00\x10\x00\x00", "\xff\x80\x01\x00"},
		{"\x00\xff\x00\x80\x00\x10\x00\x00", "\x0f\x08\x01\x00"}, // a dark frame stays dark
	} {
		got, err := d.Decode(&msgs.Image{Width: 2, Height: 2, Encoding: "mono16", IsBigendian: 1, Step: 4, Data: []byte(c.data)})
		if err != nil || string([]byte{got.Pix[0], got.Pix[3], got.Pix[6], got.Pix[9]}) != c.want {
			t.Errorf("%q gave %v, %v; want %q", c.data, got, err, c.want)
		}
	}
}

func TestChromaPlanes(t *testing.T) {
	// Four by two pixels, red on the left and blue on the right. "." is padding.
	const luma, red, blue = "\x51\x51\x29\x29", "\x5a\xf0", "\xf0\x6e"
	for _, c := range []struct {
		encoding string
		step     uint32
		data     string
	}{
		{"nv12", 6, luma + ".." + luma + ".." + red + blue + ".."},
		{"NV21", 4, luma + luma + "\xf0\x5a\x6e\xf0"},
		{"nv16", 4, luma + luma + red + blue + red + blue},
		{"nv24", 4, luma + luma + strings.Repeat(red+red+blue+blue, 2)},
		{"i420", 6, luma + ".." + luma + "..\x5a\xf0.\xf0\x6e."},
	} {
		m := &msgs.Image{Width: 4, Height: 2, Encoding: c.encoding, Step: c.step, Data: []byte(c.data)}
		if got, want := decode(t, m), strings.Repeat("\xfe\x00\x00\xfe\x00\x00\x00\x00\xff\x00\x00\xff", 2); string(got) != want {
			t.Errorf("%s gave %x", c.encoding, got)
		}
		if m.Data = m.Data[1:]; !errors.Is(Check(m), ErrShort) {
			t.Errorf("%s: a short image gave %v", c.encoding, Check(m))
		}
	}
}

func TestAThermalImageIsStretchedAndStaysSteady(t *testing.T) {
	frame := func(offset int) *msgs.Image {
		m := &msgs.Image{Width: 50, Height: 20, Encoding: "16UC1", Step: 100}
		for i := range 1000 {
			m.Data = binary.LittleEndian.AppendUint16(m.Data, uint16(offset+8*(i%50)))
		}
		m.Data[1] = 0xff // one hot pixel
		return m
	}
	var d Decoder
	first, _ := d.Decode(frame(29000))
	second, _ := d.Decode(frame(29020))
	jumped, _ := d.Decode(frame(31000))
	if a := first.Row(5); a[0] > 5 || a[3*49] < 250 || second.Row(5)[3*25]-a[3*25] > 14 || !bytes.Equal(jumped.Row(5), a) {
		t.Errorf("the rows are %v, %v and %v", a, second.Row(5), jumped.Row(5))
	}
}

// randomPNG returns an RGB or grey file whose rows use every filter.
func randomPNG(width, height, channels int, seed uint8) []byte {
	rows := noise(height*(1+width*channels), seed)
	for i := 0; i < len(rows); i += 1 + width*channels {
		rows[i] %= 5
	}
	var stream bytes.Buffer
	deflater := zlib.NewWriter(&stream)
	_, _ = deflater.Write(rows)
	_ = deflater.Close()
	return pngFile(width, height, channels, stream.Bytes())
}

func pngFile(width, height, channels int, stream []byte) []byte {
	u32, file := binary.BigEndian.AppendUint32, []byte("\x89PNG\r\n\x1a\n")
	header := append(u32(u32([]byte("IHDR"), uint32(width)), uint32(height)), 8, byte(channels-1), 0, 0, 0)
	half := len(stream) / 2
	for _, chunk := range [][]byte{header, append([]byte("IDAT"), stream[:half]...), append([]byte("IDAT"), stream[half:]...), []byte("IEND")} {
		file = u32(append(u32(file, uint32(len(chunk)-4)), chunk...), crc32.ChecksumIEEE(chunk))
	}
	return file
}

// checkAgainstGo fails if the standard library decodes a PNG file to other pixels.
func checkAgainstGo(t *testing.T, file []byte, got *msgs.Image) {
	t.Helper()
	if decoded, err := png.Decode(bytes.NewReader(file)); err == nil {
		want := *got
		if unpack(decoded, &want); !bytes.Equal(decode(t, got), decode(t, &want)) {
			t.Errorf("the pixels of a %dx%d %s file differ from image/png's", got.Width, got.Height, got.Encoding)
		}
	}
}

func TestPlainPNG(t *testing.T) {
	for seed := range uint8(50) {
		width, height := 2+int(seed), 2+int(seed)%13
		file, got := randomPNG(width, height, 1+2*int(seed%2), seed), &msgs.Image{Width: uint32(width), Height: uint32(height)}
		if _, err := png.Decode(bytes.NewReader(file)); err != nil || !decodePlainPNG(file, got) {
			t.Fatalf("seed %d was not decoded: %v", seed, err)
		}
		checkAgainstGo(t, file, got)
		file[len(file)/2]++
		for _, damaged := range [][]byte{file, file[:len(file)/2], nil} {
			if _, err := Decompress(&msgs.CompressedImage{Data: damaged}); err == nil {
				t.Errorf("seed %d: a damaged file of %d bytes was accepted", seed, len(damaged))
			}
		}
	}
}

func TestFormatNamesTheMosaicAndTheOrder(t *testing.T) {
	for format, want := range map[string]string{
		"bayer_gbrg8; png compressed ": "bayer_gbrg8", "mono8; png compressed ": "mono8",
		"rgb8; png compressed bgr8": "rgb8", "rgb8; png compressed rgb8": "bgr8", "png": "rgb8",
	} {
		got, err := Decompress(&msgs.CompressedImage{Format: format, Data: randomPNG(4, 4, encodings[want].channels, 0)})
		if err != nil || got.Encoding != want {
			t.Errorf("%q gave %v, %v; want %s", format, got, err, want)
		}
	}
}

func TestOversizeIsRefusedFromTheHeader(t *testing.T) {
	_, compressed := Decompress(&msgs.CompressedImage{Data: pngFile(8000, 8000, 3, nil)})
	_, raw := new(Decoder).Decode(&msgs.Image{Width: 1<<32 - 1, Height: 1<<32 - 1, Encoding: "mono8"})
	for _, err := range []error{compressed, raw} {
		if err == nil || !strings.Contains(err.Error(), "at most 16777216") {
			t.Errorf("got %v, want the limit", err)
		}
	}
}

// FuzzImage takes the same bytes as a file, as the stream inside a PNG with sound checksums, and as a raw image.
func FuzzImage(f *testing.F) {
	var photo bytes.Buffer
	_ = jpeg.Encode(&photo, &image.RGBA{Pix: noise(4*9*7, 0), Stride: 4 * 9, Rect: image.Rect(0, 0, 9, 7)}, nil)
	f.Add(photo.Bytes(), "bayer_rggb16", uint8(5), uint8(4), uint8(10))
	for _, name := range []string{"nv12", "nv24", "yv12", "mono16", "32FC1"} {
		f.Add(noise(80, 0), name, uint8(4), uint8(4), uint8(5))
	}
	f.Add(randomPNG(5, 4, 3, 0), "yuyv", uint8(5), uint8(4), uint8(10))
	f.Add(imageData(randomPNG(5, 4, 3, 0)), "rgb8", uint8(5), uint8(4), uint8(15))
	f.Fuzz(func(t *testing.T, data []byte, encoding string, width, height, step uint8) {
		for _, file := range [][]byte{data, pngFile(int(width), int(height), 3, data)} {
			if w, h, _ := Size(file); w*h > 1<<16 {
				continue // allowed, but slow
			}
			if raw, err := Decompress(&msgs.CompressedImage{Data: file}); err == nil {
				decode(t, raw)
				checkAgainstGo(t, file, raw)
			}
		}
		raw := &msgs.Image{Width: uint32(width), Height: uint32(height), Step: uint32(step), Encoding: encoding, Data: data}
		_, _ = new(Decoder).Decode(raw)
		_, _ = DecodeDepth(raw)
	})
}

func BenchmarkDecompress(b *testing.B) {
	for name, path := range map[string]string{"png": "0010/000000.png", "jpeg": "0002/000040.jpg"} {
		data := read(b, testdata.Shared(b, "data/kitti_tracking/training/image_02/"+path))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				decompress(b, name, data)
			}
		})
		b.Run(name+"/standard-library-alone", func(b *testing.B) {
			for b.Loop() {
				_, _, _ = image.Decode(bytes.NewReader(data))
			}
		})
	}
}

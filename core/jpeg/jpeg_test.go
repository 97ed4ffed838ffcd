package jpeg

import (
	"bytes"
	"image"
	"image/color"
	stdjpeg "image/jpeg"
	"math"
	"math/rand/v2"
	"testing"

	"gswam/core/img"
	"gswam/core/resample"
	"gswam/core/simd/simdtest"
)

// encoded returns a file of smooth colours with noise in the brightness.
func encoded(t testing.TB, width, height int, grey bool, noise float64) []byte {
	random, picture := rand.New(rand.NewPCG(1, 2)), image.NewRGBA(image.Rect(0, 0, width, height))
	greyPicture := image.NewGray(picture.Rect)
	for i := range width * height {
		x, y, n := float64(i%width), float64(i/width), noise*random.Float64()
		c := color.RGBA{uint8(100 + 80*math.Sin(x/40) + n), uint8(100 + 80*math.Cos(y/40) + n), uint8(100 + 60*math.Sin((x+y)/50) + n), 255}
		picture.Set(i%width, i/width, c)
		greyPicture.Set(i%width, i/width, c)
	}
	var file bytes.Buffer
	if err := stdjpeg.Encode(&file, map[bool]image.Image{false: picture, true: greyPicture}[grey], &stdjpeg.Options{Quality: 90}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decode(data []byte, width, height int) (*img.RGB, error) {
	file, err := Open(data)
	if err != nil {
		return nil, err
	}
	return file.Decode(width, height)
}

func wantClose(t *testing.T, got, want *img.RGB, err error, mostMean float64) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	total := 0.0
	for i := range want.Pix {
		total += math.Abs(float64(got.Pix[i]) - float64(want.Pix[i]))
	}
	if mean := total / float64(len(want.Pix)); mean > mostMean {
		t.Errorf("at %dx%d the images are %.2f levels apart, want at most %v", want.Width, want.Height, mean, mostMean)
	}
}

func TestEverySizeAgreesWithGoAndAnAreaMean(t *testing.T) {
	simdtest.EachLevel(t, func(t *testing.T) {
		for _, size := range []image.Point{{277, 91}, {16, 16}, {3, 2}} {
			for grey, mostMean := range map[bool]float64{true: 0.1, false: 1} { // Go repeats chroma where we interpolate it
				data := encoded(t, size.X, size.Y, grey, 60)
				theirs, _ := stdjpeg.Decode(bytes.NewReader(data))
				want := img.NewRGB(size.X, size.Y)
				for i := range size.X * size.Y {
					c := color.RGBAModel.Convert(theirs.At(i%size.X, i/size.X)).(color.RGBA)
					copy(want.Pix[3*i:], []byte{c.R, c.G, c.B})
				}
				got, err := decode(data, size.X, size.Y)
				wantClose(t, got, want, err, mostMean)
			}
		}
		data := encoded(t, 277, 91, false, 4)
		whole, _ := decode(data, 277, 91)
		for width := 30; width < 277; width += 23 {
			got, err := decode(data, width, width/3)
			wantClose(t, got, resample.RGB(whole, width, width/3), err, 1)
		}
	})
}

func TestMotionJPEGNeedsNoTables(t *testing.T) {
	data := encoded(t, 64, 48, false, 60)
	start, end := bytes.Index(data, []byte{0xff, markerHuffman}), bytes.Index(data, []byte{0xff, markerScan})
	want, _ := decode(data, 64, 48)
	got, err := decode(append(bytes.Clone(data[:start]), data[end:]...), 64, 48)
	wantClose(t, got, want, err, 0)
}

// The scan of a one-block image, said twice with a restart between, is an image of two such blocks.
func TestStrayBytesBeforeARestartAreSkipped(t *testing.T) {
	one, two := encoded(t, 8, 8, true, 60), encoded(t, 8, 16, true, 60)
	file, _ := Open(one)
	at, block := bytes.Index(two, []byte{0xff, markerScan}), file.scan[:len(file.scan)-2]
	header := bytes.Join([][]byte{two[:at], {0xff, markerInterval, 0, 4, 0, 1}, two[at : at+10]}, nil)
	want, _ := decode(one, 8, 8)
	want.Height, want.Pix = 16, bytes.Repeat(want.Pix, 2)
	got, err := decode(bytes.Join([][]byte{header, block, {0x12, 0x34, 0xff, markerFirstRestart}, block}, nil), 8, 16)
	wantClose(t, got, want, err, 0)
	if _, err := decode(bytes.Join([][]byte{header, block, {0xff, markerFirstRestart + 1}, block}, nil), 8, 16); err == nil {
		t.Error("a lost interval went unnoticed")
	}
}

func TestATornFileIsRefused(t *testing.T) {
	data := encoded(t, 40, 24, false, 60)
	for length := range len(data) - 3 {
		if _, err := decode(data[:length], 40, 24); err == nil {
			t.Fatalf("%d of %d bytes were accepted", length, len(data))
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, 20, 18, false, 60), uint8(255))
	f.Add(encoded(f, 9, 9, true, 60), uint8(100))
	f.Fuzz(func(t *testing.T, data []byte, scale uint8) {
		simdtest.EachLevel(t, func(*testing.T) { // the plain kernels check their bounds
			if file, err := Open(data); err == nil && file.Width*file.Height < 1<<20 {
				_, _ = file.Decode(1+(file.Width-1)*int(scale)/255, 1+(file.Height-1)*int(scale)/255)
			}
		})
	})
}

func BenchmarkDecode(b *testing.B) {
	data := encoded(b, 960, 540, false, 14)
	for name, size := range map[string]image.Point{"whole": {960, 540}, "half": {480, 270}, "377x212": {377, 212}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, _ = decode(data, size.X, size.Y)
			}
		})
	}
	b.Run("image/jpeg", func(b *testing.B) {
		for b.Loop() {
			_, _ = stdjpeg.Decode(bytes.NewReader(data))
		}
	})
}

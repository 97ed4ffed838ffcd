package record

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Cursor reads little-endian fields. Past the end it returns zeros and sets Short.
type Cursor struct {
	Rest  []byte
	Short bool
}

// Take returns the next count bytes.
func (c *Cursor) Take(count uint64) []byte {
	if count > uint64(len(c.Rest)) {
		c.Rest, c.Short = nil, true
		return nil
	}
	taken := c.Rest[:count:count]
	c.Rest = c.Rest[count:]
	return taken
}

// Uint returns the next unsigned number of size bytes.
func (c *Cursor) Uint(size uint64) uint64 {
	var value [8]byte
	copy(value[:], c.Take(size))
	return binary.LittleEndian.Uint64(value[:])
}

// Sized returns the bytes that follow a 32-bit length.
func (c *Cursor) Sized() []byte { return c.Take(c.Uint(4)) }

// Text is Sized as a string.
func (c *Cursor) Text() string { return string(c.Sized()) }

// ReadAt returns size bytes of file from offset, or as many as it has.
func ReadAt(file *io.SectionReader, offset, size uint64) ([]byte, error) {
	if offset >= uint64(file.Size()) {
		return nil, nil
	}
	size = min(size, uint64(file.Size())-offset)
	if err := CheckSize("chunk", size, MaxChunkBytes); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(file, int64(offset), int64(size)), data)
	return data, err
}

// NewZstdReader returns a decoder whose memory is bounded whatever the stream claims.
func NewZstdReader(stream io.Reader) *zstd.Decoder {
	// Only a bad option makes this fail.
	decoder, _ := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxMessageBytes))
	return decoder
}

var zstdReaders = sync.Pool{New: func() any { return NewZstdReader(nil) }}

// Inflate returns at most limit bytes of data after undoing the named compression.
// With an error it returns what came before the damage.
func Inflate(compression string, data []byte, limit uint64) ([]byte, error) {
	var stream io.Reader = bytes.NewReader(data)
	switch compression {
	case "", "none":
		return data, nil
	case "lz4":
		stream = lz4.NewReader(stream)
	case "bz2":
		stream = bzip2.NewReader(stream)
	case "zstd":
		decoder := zstdReaders.Get().(*zstd.Decoder)
		defer zstdReaders.Put(decoder)
		if err := decoder.Reset(stream); err != nil {
			return nil, err
		}
		stream = decoder
	default:
		return nil, fmt.Errorf("the compression %.40q is none of zstd, lz4 and bz2", compression)
	}
	// Memory follows what really inflates, not what the file claims.
	out := make([]byte, 0, min(limit, 4*uint64(len(data))+bytes.MinRead))
	for uint64(len(out)) < limit {
		if len(out) == cap(out) {
			out = append(make([]byte, 0, min(limit, 4*uint64(len(out)))), out...)
		}
		count, err := stream.Read(out[len(out):cap(out)])
		if out = out[:len(out)+count]; err == io.EOF {
			break
		} else if err != nil {
			return out, fmt.Errorf("%s data is damaged: %w", compression, err)
		}
	}
	return out, nil
}

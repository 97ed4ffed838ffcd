package mapfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"gswam/core/geom"
	"gswam/core/world/scene"
)

// Frame is one camera frame of a saved map.
type Frame struct {
	Number          int
	StampS          float64
	Camera          geom.Camera
	WorldFromCamera geom.Pose
	// Withheld frames have a pose, but added nothing to the map.
	Withheld bool
	// Cameras lists the rig, the reference camera first. Camera and WorldFromCamera are that one's.
	Cameras []scene.RigCamera
}

// extent is where a record's payload lies in the file.
type extent struct {
	record, offset int64 // where the record and its payload start
	size, crc      uint32
}

func (e extent) end() int64 { return e.offset + int64(e.size) }

type storedFrame struct {
	frameDescription
	Submap            uint32
	cameras           []scene.RigCamera
	exposures         []scene.Exposure
	payload, planning extent
}

type storedPlace struct {
	placeDescription
	payload extent
}

type storedLayer struct {
	layerDescription
	layerExtension
	payload    extent
	parent     *storedLayer
	first, end int // the indices of the frames that have it, the end excluded
}

func (l *storedLayer) onSurface() bool { return math.IsInf(l.SeenUntilS, 1) }

// finished reports whether this is the last version of a fused layer that never ended.
func (l *storedLayer) finished() bool { return !l.onSurface() && l.end == math.MaxInt }

// index is all of a file but its payload.
type index struct {
	file       *os.File
	version    uint32
	frames     []storedFrame
	layers     []*storedLayer
	places     []storedPlace
	links      []scene.Link
	lastSubmap uint32
	end        int64  // of the last whole record before the end record
	planning   extent // of the frame to come
	// cutShort says that the file has no end record: its writer was killed, ran out of space, or is still at work.
	cutShort bool
}

var errDamaged = errors.New("it is damaged")

func (x *index) read() error {
	var header fileHeader
	about, err := x.file.Stat()
	if err != nil {
		return err
	}
	in := io.NewSectionReader(x.file, 0, about.Size())
	if err := binary.Read(in, binary.LittleEndian, &header); err != nil || string(header.Magic[:]) != magic {
		return errors.New("it is not a gswam map; give the map.gswam that `gswam run` wrote")
	}
	if header.Version < 1 || header.Version > Version {
		return fmt.Errorf("its format is version %d, and this gswam reads versions 1 to %d; use a newer gswam", header.Version, Version)
	}
	x.version = header.Version
	byID := map[uint64]*storedLayer{}
	for {
		kind, description, payload, err := x.next(in)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			if !x.hasEndRecord(in.Size()) { // with one, it is a damaged length that points past the end
				return x.endEarly()
			}
		case err != nil:
		case kind == layerRecord:
			err = x.addLayer(description, payload, byID)
		case kind == frameRecord:
			err = x.addFrame(description, payload, byID)
		case kind == placeRecord:
			x.places = append(x.places, storedPlace{payload: payload})
			err = binary.Read(description, binary.LittleEndian, &x.places[len(x.places)-1].placeDescription)
		case kind == linkRecord:
			x.links = append(x.links, scene.Link{})
			err = binary.Read(description, binary.LittleEndian, &x.links[len(x.links)-1])
		case kind == planningRecord:
			x.planning = payload
		case kind == endRecord && payload.end()-payload.record == int64(binary.Size(recordHeader{})):
			return nil
		default:
			err = errDamaged
		}
		if err != nil {
			return fmt.Errorf("%w after %d frames; copy it again", errDamaged, len(x.frames))
		}
		x.end = payload.end()
	}
}

func (x *index) hasEndRecord(fileBytes int64) bool {
	var last recordHeader
	size := int64(binary.Size(last))
	return binary.Read(io.NewSectionReader(x.file, fileBytes-size, size), binary.LittleEndian, &last) == nil && last == recordHeader{Kind: endRecord}
}

// endEarly keeps the whole frames of a file that is cut short, without the surface of the frame that was being written.
func (x *index) endEarly() error {
	if len(x.frames) == 0 {
		return errors.New("it is cut short before its first frame; copy it again, or repeat the run")
	}
	x.cutShort, x.end = true, x.frames[len(x.frames)-1].payload.end()
	x.layers = slices.DeleteFunc(x.layers, func(l *storedLayer) bool { return l.first == len(x.frames) && (l.onSurface() || x.version == 1) })
	return nil
}

func (x *index) next(in *io.SectionReader) (kind recordKind, description *bytes.Reader, payload extent, err error) {
	var header recordHeader
	if err = binary.Read(in, binary.LittleEndian, &header); err != nil {
		return 0, nil, payload, err
	}
	if header == (recordHeader{}) { // after a power cut, a file may end in zeros
		return 0, nil, payload, io.ErrUnexpectedEOF
	}
	const maxDescriptionBytes = 1 << 24
	if header.DescriptionBytes > maxDescriptionBytes || header.PayloadBytes > maxRecordBytes {
		return 0, nil, payload, errDamaged
	}
	data := make([]byte, header.DescriptionBytes)
	if _, err = io.ReadFull(in, data); err != nil {
		return 0, nil, payload, err
	}
	if crc32.Checksum(data, checksums) != header.DescriptionCRC {
		return 0, nil, payload, errDamaged
	}
	end, err := in.Seek(int64(header.PayloadBytes), io.SeekCurrent)
	if end > in.Size() {
		return 0, nil, payload, io.ErrUnexpectedEOF
	}
	start := end - int64(header.PayloadBytes)
	return header.Kind, bytes.NewReader(data), extent{start - int64(len(data)+binary.Size(header)), start, header.PayloadBytes, header.PayloadCRC}, err
}

func (x *index) addLayer(description io.Reader, payload extent, byID map[uint64]*storedLayer) error {
	l := &storedLayer{payload: payload, first: len(x.frames), end: math.MaxInt}
	if err := binary.Read(description, binary.LittleEndian, &l.layerDescription); err != nil {
		return err
	}
	if x.version > 1 {
		if err := binary.Read(description, binary.LittleEndian, &l.layerExtension); err != nil || l.Camera >= maxCameras {
			return errDamaged
		}
	}
	if earlier := byID[l.ID]; earlier != nil {
		earlier.end = min(earlier.end, l.first)
	}
	x.lastSubmap = max(x.lastSubmap, l.Submap)
	l.parent = byID[l.ParentID]
	if l.Splats == 0 || l.Splats > maxLayerSplats || l.ID == 0 || (l.parent == nil) != (l.ParentID == 0) {
		return errDamaged
	}
	x.layers, byID[l.ID] = append(x.layers, l), l
	return nil
}

func (x *index) addFrame(description *bytes.Reader, payload extent, byID map[uint64]*storedLayer) error {
	f := storedFrame{payload: payload, planning: x.planning}
	if err := binary.Read(description, binary.LittleEndian, &f.frameDescription); err != nil {
		return err
	}
	ended, err := readList[uint64](description, f.Ended)
	if err != nil || f.Waypoints == 0 || x.version == 1 && min(f.Width, f.Height) == 0 || max(f.Width, f.Height) > maxImageSide {
		return errDamaged
	}
	for _, id := range ended {
		if l := byID[id]; l != nil { // a fused layer may end before it was ever written
			l.end = len(x.frames)
		}
	}
	if x.version == 1 {
		camera := geom.Camera{Width: int(f.Width), Height: int(f.Height), Fx: f.Fx, Fy: f.Fy, Cx: f.Cx, Cy: f.Cy}
		f.cameras = []scene.RigCamera{{Camera: camera, ReferenceFromCamera: geom.Identity()}}
		f.exposures = []scene.Exposure{{StampS: f.StampS, BrighteningPerS: f.BrighteningPerS}}
	} else if err := f.readCameras(description); err != nil {
		return err
	}
	x.frames, x.lastSubmap, x.planning = append(x.frames, f), max(x.lastSubmap, f.Submap), extent{}
	return nil
}

func (f *storedFrame) readCameras(description *bytes.Reader) error {
	var extension frameExtension
	if binary.Read(description, binary.LittleEndian, &extension) != nil || extension.Cameras == 0 || extension.Cameras > maxCameras {
		return errDamaged
	}
	f.Submap = extension.Submap
	for range extension.Cameras {
		var c cameraDescription
		if binary.Read(description, binary.LittleEndian, &c) != nil || max(c.Width, c.Height) > maxImageSide || (c.Width == 0) != (c.Height == 0) {
			return errDamaged
		}
		name, err := readList[byte](description, c.NameBytes)
		if err != nil {
			return err
		}
		camera := geom.Camera{Width: int(c.Width), Height: int(c.Height), Fx: c.Fx, Fy: c.Fy, Cx: c.Cx, Cy: c.Cy}
		f.cameras = append(f.cameras, scene.RigCamera{Name: string(name), Camera: camera, ReferenceFromCamera: c.ReferenceFromCamera, OffsetS: c.OffsetS})
		f.exposures = append(f.exposures, scene.Exposure{StampS: c.StampS, BrighteningPerS: c.BrighteningPerS, Gain: c.Gain})
	}
	return nil
}

// readList reads count values, if that many are left.
func readList[T any](in *bytes.Reader, count uint32) ([]T, error) {
	if int64(count)*int64(binary.Size(new(T))) > int64(in.Len()) {
		return nil, errDamaged
	}
	list := make([]T, count)
	return list, binary.Read(in, binary.LittleEndian, list)
}

func (x *index) load(e extent) ([]byte, error) {
	data := make([]byte, e.size)
	if _, err := x.file.ReadAt(data, e.offset); err != nil {
		return nil, err
	}
	if crc32.Checksum(data, checksums) != e.crc {
		return nil, errDamaged
	}
	return data, nil
}

// inflate returns a payload that, from version 2, is compressed by zstd.
func (x *index) inflate(e extent) ([]byte, error) {
	data, err := x.load(e)
	if err != nil || x.version == 1 {
		return data, err
	}
	if data, err = inflater().DecodeAll(data, nil); err != nil {
		return nil, errDamaged
	}
	return data, nil
}

var inflater = sync.OnceValue(func() *zstd.Decoder {
	const mostBytes = 1 << 26
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(mostBytes)) // only an option can be wrong
	return decoder
})

func (f *storedFrame) frame() Frame {
	return Frame{int(f.Number), f.StampS, f.cameras[0].Camera, f.WorldFromCamera, f.Withheld, f.cameras}
}

// Package mapfile stores a whole drive's map, so that any past moment can be drawn.
//
// The file is a log of the map's changes, written as they happen: memory does
// not grow with the drive. docs/map.md describes the format.
package mapfile

import (
	"hash/crc32"

	"gswam/core/geom"
	"gswam/core/world/scene"
)

const (
	magic = "GSWAMMAP"
	// Version is that of the format which this package writes.
	Version = 2

	// Limits far above real use, so that a damaged file cannot ask for huge allocations.
	maxLayerSplats = 1 << 23
	maxRecordBytes = 1 << 29
	maxImageSide   = 1 << 13
	maxCameras     = 1 << 8
)

var checksums = crc32.MakeTable(crc32.Castagnoli)

// The types below are the format. They are stored little-endian, field by field, without padding.

type fileHeader struct {
	Magic   [len(magic)]byte
	Version uint32
}

type recordKind uint32

const (
	layerRecord recordKind = iota + 1
	frameRecord
	endRecord
	// From version 2.
	placeRecord
	linkRecord     // its description is a scene.Link
	planningRecord // it comes before its frame, and its payload is compressed by zstd
)

// recordHeader is followed by a record's description, then by its compressed payload.
type recordHeader struct {
	Kind                           recordKind
	DescriptionBytes, PayloadBytes uint32
	DescriptionCRC, PayloadCRC     uint32
}

// layerDescription comes before the frame that brings the layer. Its payload is the
// splats or, if it has a parent, a bit for each of the parent's, which from version 2 are compressed by zstd.
type layerDescription struct {
	ID, ParentID      uint64
	BodyID, Splats    uint32
	BodyFromSet       geom.Pose
	BornS, SeenUntilS float64
	Bounds            scene.Bounds
}

// coding says how a layer's splats are stored.
type coding uint8

const (
	freeCoding     coding = iota // see codec
	harmonicCoding               // the same, with the harmonics of degree one
	gridCoding                   // see gridCodec
)

// layerExtension follows a layerDescription from version 2. A later layer with the same id replaces a fused one.
type layerExtension struct {
	Submap, Camera uint32
	Coding         coding
}

// frameDescription is followed by the ids of the layers that ended. Its payload is the reference
// camera's trajectory, then each actor's description and trajectory. From version 2 that is compressed by zstd.
type frameDescription struct {
	Number                   int64
	StampS, FramePeriodS     float64
	BrighteningPerS          float64
	Withheld, Reset          bool
	Width, Height            uint32
	Fx, Fy, Cx, Cy           float64
	WorldFromCamera          geom.Pose
	Ended, Actors, Waypoints uint32
}

type actorDescription struct {
	ID, Waypoints uint32
	SizeM         geom.Vec3
	WorldFromBody geom.Pose
}

// frameExtension follows the ids from version 2, and is followed by a description of each camera and its name.
type frameExtension struct {
	Submap, Cameras uint32
}

type cameraDescription struct {
	Width, Height, NameBytes uint32
	Fx, Fy, Cx, Cy           float64
	ReferenceFromCamera      geom.Pose
	OffsetS                  float64
	// Its exposure.
	StampS, BrighteningPerS float64
	Gain                    float32
}

// placeDescription has as its payload the place's thumbnail, then its features.
type placeDescription struct {
	Submap, Features uint32
	MapFromCamera    geom.Pose
}

// Package mcap reads and writes MCAP files, the container of ROS 2 bags.
package mcap

import (
	"encoding/binary"
	"iter"

	"gswam/bags/record"
)

// Magic starts and ends every MCAP file.
const Magic = "\x89MCAP0\r\n"

// The opcodes of the records in use.
const (
	opHeader        = 0x01
	opFooter        = 0x02
	opSchema        = 0x03
	opChannel       = 0x04
	opMessage       = 0x05
	opChunk         = 0x06
	opMessageIndex  = 0x07
	opChunkIndex    = 0x08
	opStatistics    = 0x0b
	opSummaryOffset = 0x0e
	opDataEnd       = 0x0f
)

const (
	prefixBytes = 9 // of every record: its opcode and length
	footerBytes = prefixBytes + 20
	qosKey      = "offered_qos_profiles"
)

// records yields the opcode and content of each whole record in data.
func records(data []byte) iter.Seq2[byte, *record.Cursor] {
	return func(yield func(byte, *record.Cursor) bool) {
		all := record.Cursor{Rest: data}
		var content record.Cursor
		for {
			op := byte(all.Uint(1))
			if content = (record.Cursor{Rest: all.Take(all.Uint(8))}); all.Short || op == 0 || !yield(op, &content) {
				return
			}
		}
	}
}

// builder appends fields in MCAP's encoding.
type builder []byte

func (b builder) u16(value uint16) builder { return binary.LittleEndian.AppendUint16(b, value) }
func (b builder) u32(value uint32) builder { return binary.LittleEndian.AppendUint32(b, value) }
func (b builder) u64(value uint64) builder { return binary.LittleEndian.AppendUint64(b, value) }
func (b builder) text(s string) builder    { return append(b.u32(uint32(len(s))), s...) }
func (b builder) sized(s builder) builder  { return append(b.u32(uint32(len(s))), s...) }

// prefix appends the start of a record whose content has size bytes.
func (b builder) prefix(op byte, size int) builder { return append(b, op).u64(uint64(size)) }

func (b builder) record(op byte, content builder) builder {
	return append(b.prefix(op, len(content)), content...)
}

func fields() builder { return nil }

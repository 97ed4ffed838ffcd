package main

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// R16 is any template's scratch, R17 holds addresses and R26 points at the spill
// slots. R18 is the platform's, and those from R27 on are Go's.
var arm64General = slices.Concat(numbered("R", 0, 16), numbered("R", 19, 26))

// NEON cannot gather, so each lane is loaded alone.
var arm64Preamble = `
#define LANE(n, base, index, shift, to) VMOV index.S[n], R16; ADD R16.SXTW<<shift, base, R16; VLD1 (R16), to.S[n]
#define GATHER(b, i, s, to) LANE(0, b, i, s, to); LANE(1, b, i, s, to); LANE(2, b, i, s, to); LANE(3, b, i, s, to)
` + table("iota", 0, 1, 2, 3)

// Go's assembler puts the destination last. An instruction that it lacks is
// written as its opcode and then in Arm's own syntax, with the destination first.
var neonTemplates = map[string]string{
	"enter": "ADD $16, RSP, R26",
	"leave": "RET",
	"label": "{l}:",
	"jump":  "JMP {l}",

	"unless<":         "CMP {b}, {a}; BGE {l}",
	"unless<=":        "CMP {b}, {a}; BGT {l}",
	"unless>":         "CMP {b}, {a}; BLE {l}",
	"unless>=":        "CMP {b}, {a}; BLT {l}",
	"unless==":        "CMP {b}, {a}; BNE {l}",
	"unless!=":        "CMP {b}, {a}; BEQ {l}",
	"unless.any.word": "0x6eb0a800 umaxv {ts}, {a}.4s; FMOVS {tf}, R16; CBZ R16, {l}",
	"unless.any.byte": "0x6e30a800 umaxv {tb}, {a}.16b; FMOVS {tf}, R16; CBZ R16, {l}",

	"parameter.general": "MOVD {l}, {r}",
	"number":            "MOVD ${i}, {r}",
	"address":           "MOVD ${m}, {r}",
	"move.general":      "MOVD {a}, {r}",
	"load.general":      "MOVD {m}, {r}",
	"load.uint32":       "MOVWU {m}, {r}",
	"store.general":     "MOVD {a}, {m}",
	"spill.general":     "MOVD {a}, {i}(R26)",
	"reload.general":    "MOVD {i}(R26), {r}",
	"+.n":               "ADD {b}, {a}, {r}",
	"-.n":               "SUB {b}, {a}, {r}",
	"*.n":               "MUL {b}, {a}, {r}",
	"&.n":               "AND {b}, {a}, {r}",
	"|.n":               "ORR {b}, {a}, {r}",
	"^.n":               "EOR {b}, {a}, {r}",
	"&^.n":              "BIC {b}, {a}, {r}",
	"<<.n":              "LSL {b}, {a}, {r}; CMP $64, {b}; CSEL LO, {r}, ZR, {r}",
	">>.int":            "ASR ${i}, {a}, {r}",
	">>.uint64":         "LSR ${i}, {a}, {r}",
	"min.n":             "CMP {b}, {a}; CSEL LT, {a}, {b}, {r}",
	"max.n":             "CMP {b}, {a}; CSEL GT, {a}, {b}, {r}",
	"trailingzeros":     "RBIT {a}, {r}; CLZ {r}, {r}",

	"parameter.word": "FMOVS {l}, {rf}; VDUP {r}.S[0], {r}.S4",
	"parameter.byte": "MOVBU {l}, R16; VDUP R16, {r}.B16",
	"constant":       "MOVW ${i}, R16; VDUP R16, {r}.S4",
	"spread.word":    "VDUP {a}, {r}.S4",
	"spread.byte":    "VDUP {a}, {r}.B16",
	"spread.float":   "SCVTFS {a}, {rf}; VDUP {r}.S[0], {r}.S4",
	"iota":           "MOVD $iota<>(SB), R16; FMOVQ (R16), {rf}",
	"broadcast.word": "FMOVS {m}, {rf}; VDUP {r}.S[0], {r}.S4",
	"broadcast.byte": "MOVBU {m}, R16; VDUP R16, {r}.B16",
	"move.vector":    "VMOV {a}.B16, {r}.B16",
	"load.vector":    "FMOVQ {m}, {rf}",
	"load.widen":     "FMOVS {m}, {rf}; VUXTL {r}.B8, {r}.H8; VUXTL {r}.H4, {r}.S4",
	"store.vector":   "FMOVQ {af}, {m}",
	"store.narrow":   "VUZP1 {a}.H8, {a}.H8, {t}.H8; VUZP1 {t}.B16, {t}.B16, {t}.B16; FMOVS {tf}, {m}",
	"spill.vector":   "FMOVQ {af}, {i}(R26)",
	"reload.vector":  "FMOVQ {i}(R26), {rf}",
	"evens":          "VUZP1 {b}.S4, {a}.S4, {r}.S4",
	"odds":           "VUZP2 {b}.S4, {a}.S4, {r}.S4",
	"zip.low":        "VZIP1 {b}.S4, {a}.S4, {r}.S4",
	"zip.high":       "VZIP2 {b}.S4, {a}.S4, {r}.S4",
	"gather.word":    "GATHER({a}, {b}, 2, {r})",
	"gather.bytes":   "GATHER({a}, {b}, 0, {r})",

	"&":           "VAND {b}.B16, {a}.B16, {r}.B16",
	"|":           "VORR {b}.B16, {a}.B16, {r}.B16",
	"^":           "VEOR {b}.B16, {a}.B16, {r}.B16",
	"&^":          "0x4e601c00 bic {r}.16b, {a}.16b, {b}.16b",
	"and.m":       "VAND {b}.B16, {a}.B16, {r}.B16",
	"or.m":        "VORR {b}.B16, {a}.B16, {r}.B16",
	"not.m":       "0x6e205800 not {r}.16b, {a}.16b",
	"select.word": "VMOV {a}.B16, {r}.B16; VBSL {c}.B16, {b}.B16, {r}.B16",
	"select.byte": "VMOV {a}.B16, {r}.B16; VBSL {c}.B16, {b}.B16, {r}.B16",

	"+.f":      "0x4e20d400 fadd {r}.4s, {a}.4s, {b}.4s",
	"-.f":      "0x4ea0d400 fsub {r}.4s, {a}.4s, {b}.4s",
	"*.f":      "0x6e20dc00 fmul {r}.4s, {a}.4s, {b}.4s",
	"/.f":      "0x6e20fc00 fdiv {r}.4s, {a}.4s, {b}.4s",
	"min.f":    "0x4ea0c400 fminnm {r}.4s, {a}.4s, {b}.4s",
	"max.f":    "0x4e20c400 fmaxnm {r}.4s, {a}.4s, {b}.4s",
	"sqrt.f":   "0x6ea1f800 fsqrt {r}.4s, {a}.4s",
	"floor.f":  "0x4e219800 frintm {r}.4s, {a}.4s",
	"+product": "VMOV {a}.B16, {r}.B16; VFMLA {c}.S4, {b}.S4, {r}.S4",
	"-product": "VMOV {a}.B16, {r}.B16; VFMLS {c}.S4, {b}.S4, {r}.S4",
	"<.f":      "0x6ea0e400 fcmgt {r}.4s, {b}.4s, {a}.4s",
	"<=.f":     "0x6e20e400 fcmge {r}.4s, {b}.4s, {a}.4s",
	"==.f":     "0x4e20e400 fcmeq {r}.4s, {a}.4s, {b}.4s",
	"tofloat":  "0x4e21d800 scvtf {r}.4s, {a}.4s",
	"truncate": "0x4ea1b800 fcvtzs {r}.4s, {a}.4s",

	"+.i":   "VADD {b}.S4, {a}.S4, {r}.S4",
	"-.i":   "VSUB {b}.S4, {a}.S4, {r}.S4",
	"*.i":   "0x4ea09c00 mul {r}.4s, {a}.4s, {b}.4s",
	"min.i": "0x4ea06c00 smin {r}.4s, {a}.4s, {b}.4s",
	"max.i": "0x4ea06400 smax {r}.4s, {a}.4s, {b}.4s",
	"min.u": "VUMIN {b}.S4, {a}.S4, {r}.S4",
	"max.u": "VUMAX {b}.S4, {a}.S4, {r}.S4",
	"<<.i":  "VSHL ${i}, {a}.S4, {r}.S4",
	">>.i":  "0x4f200400 sshr {r}.4s, {a}.4s, #{i}",
	">>.u":  "VUSHR ${i}, {a}.S4, {r}.S4",
	"<.i":   "0x4ea03400 cmgt {r}.4s, {b}.4s, {a}.4s",
	"==.i":  "VCMEQ {b}.S4, {a}.S4, {r}.S4",

	"+.b":       "VADD {b}.B16, {a}.B16, {r}.B16",
	"-.b":       "VSUB {b}.B16, {a}.B16, {r}.B16",
	"addsat.b":  "0x6e200c00 uqadd {r}.16b, {a}.16b, {b}.16b",
	"subsat.b":  "0x6e202c00 uqsub {r}.16b, {a}.16b, {b}.16b",
	"min.b":     "VUMIN {b}.B16, {a}.B16, {r}.B16",
	"max.b":     "VUMAX {b}.B16, {a}.B16, {r}.B16",
	"<.b":       "0x6e203400 cmhi {r}.16b, {b}.16b, {a}.16b",
	"==.b":      "VCMEQ {b}.B16, {a}.B16, {r}.B16",
	"onescount": "VCNT {a}.B16, {r}.B16",
}

var neon = &target{
	level: "NEON", vectorBytes: 16, registers: [3][]string{arm64General, numbered("V", 0, 32)},
	templates: neonTemplates, address: arm64Address,
}

// arm64Address adds the index beforehand, as no instruction takes both it and an
// offset. The assembler splits offsets that are too large for an instruction.
func arm64Address(base, index string, scale, offset int64) (prepare, operand string) {
	if index != "" {
		prepare, base = fmt.Sprintf("ADD %s<<%d, %s, R17", index, bits.TrailingZeros64(uint64(scale)), base), "R17"
	}
	return prepare, fmt.Sprintf("%d(%s)", offset, base)
}

var armOperand = regexp.MustCompile(` ([VSB#])(\d+)`)

// encoded turns a line that starts with an Arm opcode into a WORD, and leaves any other as it is.
func encoded(line string) string {
	opcode, instruction, _ := strings.Cut(line, " ")
	word, err := strconv.ParseUint(opcode, 0, 32)
	if err != nil {
		return line
	}
	for i, operand := range armOperand.FindAllStringSubmatch(instruction, -1) {
		field, _ := strconv.ParseUint(operand[2], 10, 5)
		if operand[1] == "#" {
			field = 32 - field // a right shift counts down from the lane's width
		}
		word |= field << [...]int{0, 5, 16}[i]
	}
	return fmt.Sprintf("WORD $%#08x // %s", word, strings.ToLower(instruction))
}

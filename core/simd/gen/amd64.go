package main

import (
	"fmt"
	"maps"
	"strings"
)

// R13 points at the spill slots, and BP stays the frame pointer so that profiles work.
var amd64General = strings.Fields("AX BX CX DX SI DI R8 R9 R10 R11 R12 R14 R15")

var amd64Preamble = table("iota", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) +
	table("nibbles", 0x02010100, 0x03020201, 0x03020201, 0x04030302) +
	table("orders", // a byte for each lane, of two vectors: the evens, the odds, and their halves zipped
		0x06040200, 0x0e0c0a08, 0x16141210, 0x1e1c1a18,
		0x07050301, 0x0f0d0b09, 0x17151311, 0x1f1d1b19,
		0x11011000, 0x13031202, 0x15051404, 0x17071606,
		0x19091808, 0x1b0b1a0a, 0x1d0d1c0c, 0x1f0f1e0e,
	)

// amd64Common holds what AVX2 and AVX-512 spell alike. Go's assembler puts the destination last.
var amd64Common = map[string]string{
	"enter": "LEAQ 0(SP), R13; ADDQ $31, R13; ANDQ $-32, R13",
	"leave": "VZEROUPPER; RET",
	"label": "{l}:",
	"jump":  "JMP {l}",

	"unless<":  "CMPQ {a}, {b}; JGE {l}",
	"unless<=": "CMPQ {a}, {b}; JGT {l}",
	"unless>":  "CMPQ {a}, {b}; JLE {l}",
	"unless>=": "CMPQ {a}, {b}; JLT {l}",
	"unless==": "CMPQ {a}, {b}; JNE {l}",
	"unless!=": "CMPQ {a}, {b}; JEQ {l}",

	"parameter.general": "MOVQ {l}, {r}",
	"number":            "MOVQ ${i}, {r}",
	"address":           "LEAQ {m}, {r}",
	"move.general":      "MOVQ {a}, {r}",
	"load.general":      "MOVQ {m}, {r}",
	"load.uint32":       "MOVL {m}, {r}",
	"store.general":     "MOVQ {a}, {m}",
	"spill.general":     "MOVQ {a}, {i}(R13)",
	"reload.general":    "MOVQ {i}(R13), {r}",
	"+.n":               "LEAQ ({a})({b}*1), {r}",
	"-.n":               "MOVQ {a}, {r}; SUBQ {b}, {r}",
	"*.n":               "MOVQ {a}, {r}; IMULQ {b}, {r}",
	"&.n":               "MOVQ {a}, {r}; ANDQ {b}, {r}",
	"|.n":               "MOVQ {a}, {r}; ORQ {b}, {r}",
	"^.n":               "MOVQ {a}, {r}; XORQ {b}, {r}",
	"&^.n":              "ANDNQ {a}, {b}, {r}",
	"<<.n":              "SHLXQ {b}, {a}, {r}; CMPQ {b}, $64; SBBQ {g}, {g}; ANDQ {g}, {r}",
	">>.int":            "MOVQ {a}, {r}; SARQ ${i}, {r}",
	">>.uint64":         "MOVQ {a}, {r}; SHRQ ${i}, {r}",
	"min.n":             "MOVQ {a}, {r}; CMPQ {b}, {a}; CMOVQLT {b}, {r}",
	"max.n":             "MOVQ {a}, {r}; CMPQ {b}, {a}; CMOVQGT {b}, {r}",
	"trailingzeros":     "TZCNTQ {a}, {r}",

	"parameter.word": "VBROADCASTSS {l}, {r}",
	"parameter.byte": "VPBROADCASTB {l}, {r}",
	"constant":       "MOVL ${i}, {g}; VMOVD {g}, {rx}; VPBROADCASTD {rx}, {r}",
	"spread.word":    "VMOVD {a}, {rx}; VPBROADCASTD {rx}, {r}",
	"spread.byte":    "VMOVD {a}, {rx}; VPBROADCASTB {rx}, {r}",
	"spread.float":   "VXORPS {r}, {r}, {r}; VCVTSI2SSQ {a}, {rx}, {rx}; VBROADCASTSS {rx}, {r}",
	"iota":           "VMOVUPS iota<>(SB), {r}",
	"broadcast.word": "VBROADCASTSS {m}, {r}",
	"broadcast.byte": "VPBROADCASTB {m}, {r}",
	"move.vector":    "VMOVAPS {a}, {r}",
	"load.vector":    "VMOVUPS {m}, {r}",
	"load.widen":     "VPMOVZXBD {m}, {r}",
	"store.vector":   "VMOVUPS {a}, {m}",
	"spill.vector":   "VMOVUPS {a}, {i}(R13)",
	"reload.vector":  "VMOVUPS {i}(R13), {r}",

	"&":  "VANDPS {b}, {a}, {r}",
	"|":  "VORPS {b}, {a}, {r}",
	"^":  "VXORPS {b}, {a}, {r}",
	"&^": "VANDNPS {a}, {b}, {r}",

	"+.f":      "VADDPS {b}, {a}, {r}",
	"-.f":      "VSUBPS {b}, {a}, {r}",
	"*.f":      "VMULPS {b}, {a}, {r}",
	"/.f":      "VDIVPS {b}, {a}, {r}",
	"min.f":    "VMINPS {b}, {a}, {r}",
	"max.f":    "VMAXPS {b}, {a}, {r}",
	"sqrt.f":   "VSQRTPS {a}, {r}",
	"+product": "VMOVAPS {a}, {r}; VFMADD231PS {b}, {c}, {r}",
	"-product": "VMOVAPS {a}, {r}; VFNMADD231PS {b}, {c}, {r}",
	"<.f":      "VCMPPS $0x11, {b}, {a}, {r}",
	"<=.f":     "VCMPPS $0x12, {b}, {a}, {r}",
	"==.f":     "VCMPPS $0, {b}, {a}, {r}",
	"tofloat":  "VCVTDQ2PS {a}, {r}",
	"truncate": "VCVTTPS2DQ {a}, {r}",

	"+.i":   "VPADDD {b}, {a}, {r}",
	"-.i":   "VPSUBD {b}, {a}, {r}",
	"*.i":   "VPMULLD {b}, {a}, {r}",
	"min.i": "VPMINSD {b}, {a}, {r}",
	"max.i": "VPMAXSD {b}, {a}, {r}",
	"min.u": "VPMINUD {b}, {a}, {r}",
	"max.u": "VPMAXUD {b}, {a}, {r}",
	"<<.i":  "VPSLLD ${i}, {a}, {r}",
	">>.i":  "VPSRAD ${i}, {a}, {r}",
	">>.u":  "VPSRLD ${i}, {a}, {r}",
	"<.i":   "VPCMPGTD {a}, {b}, {r}",
	"==.i":  "VPCMPEQD {b}, {a}, {r}",

	"+.b":      "VPADDB {b}, {a}, {r}",
	"-.b":      "VPSUBB {b}, {a}, {r}",
	"addsat.b": "VPADDUSB {b}, {a}, {r}",
	"subsat.b": "VPSUBUSB {b}, {a}, {r}",
	"min.b":    "VPMINUB {b}, {a}, {r}",
	"max.b":    "VPMAXUB {b}, {a}, {r}",
	"==.b":     "VPCMPEQB {b}, {a}, {r}",
}

var avx512 = amd64Target("AVX512", 64, numbered("Z", 0, 32), numbered("K", 1, 8), map[string]string{
	"unless.any.word": "KORTESTW {a}, {a}; JEQ {l}",
	"unless.any.byte": "KORTESTQ {a}, {a}; JEQ {l}",
	"enter":           "LEAQ 0(SP), R13; ADDQ $63, R13; ANDQ $-64, R13",
	"move.mask":       "KMOVQ {a}, {r}",
	"spill.mask":      "KMOVQ {a}, {i}(R13)",
	"reload.mask":     "KMOVQ {i}(R13), {r}",
	"and.m":           "KANDQ {b}, {a}, {r}",
	"or.m":            "KORQ {b}, {a}, {r}",
	"not.m":           "KNOTQ {a}, {r}",
	"select.word":     "VBLENDMPS {b}, {c}, {a}, {r}",
	"select.byte":     "VPBLENDMB {b}, {c}, {a}, {r}",
	"<.b":             "VPCMPUB $1, {b}, {a}, {r}",
	"floor.f":         "VRNDSCALEPS $9, {a}, {r}",
	"evens":           "VPMOVZXBD orders<>+0(SB), {r}; VPERMI2PS {b}, {a}, {r}",
	"odds":            "VPMOVZXBD orders<>+16(SB), {r}; VPERMI2PS {b}, {a}, {r}",
	"zip.low":         "VPMOVZXBD orders<>+32(SB), {r}; VPERMI2PS {b}, {a}, {r}",
	"zip.high":        "VPMOVZXBD orders<>+48(SB), {r}; VPERMI2PS {b}, {a}, {r}",
	"onescount":       "VPOPCNTB {a}, {r}",
	"store.narrow":    "VPMOVDB {a}, {m}",
	"gather.word":     "KXNORW K0, K0, {k}; VXORPS {r}, {r}, {r}; VPGATHERDD ({a})({b}*4), {k}, {r}",
	"gather.bytes":    "KXNORW K0, K0, {k}; VXORPS {r}, {r}, {r}; VPGATHERDD ({a})({b}*1), {k}, {r}",
})

var avx2 = amd64Target("AVX2", 32, numbered("Y", 0, 16), nil, map[string]string{
	"unless.any.word": "VPTEST {a}, {a}; JEQ {l}",
	"unless.any.byte": "VPTEST {a}, {a}; JEQ {l}",
	"and.m":           "VPAND {b}, {a}, {r}",
	"or.m":            "VPOR {b}, {a}, {r}",
	"not.m":           "VPCMPEQD {r}, {r}, {r}; VPXOR {a}, {r}, {r}",
	"select.word":     "VBLENDVPS {a}, {b}, {c}, {r}",
	"select.byte":     "VPBLENDVB {a}, {b}, {c}, {r}",
	"<.b":             "VPMAXUB {b}, {a}, {t}; VPCMPEQB {t}, {a}, {t}; VPCMPEQB {r}, {r}, {r}; VPXOR {t}, {r}, {r}",
	"floor.f":         "VROUNDPS $9, {a}, {r}",
	"evens":           "VSHUFPS $0x88, {b}, {a}, {r}; VPERMPD $0xd8, {r}, {r}",
	"odds":            "VSHUFPS $0xdd, {b}, {a}, {r}; VPERMPD $0xd8, {r}, {r}",
	"zip.low":         "VUNPCKLPS {b}, {a}, {t}; VUNPCKHPS {b}, {a}, {r}; VPERM2F128 $0x20, {r}, {t}, {r}",
	"zip.high":        "VUNPCKLPS {b}, {a}, {t}; VUNPCKHPS {b}, {a}, {r}; VPERM2F128 $0x31, {r}, {t}, {r}",
	"nibblecounts":    "VBROADCASTI128 nibbles<>(SB), {r}",
	"lookupnibbles": "VPSRLW $4, {a}, {t}; VPAND {c}, {t}, {t}; VPSHUFB {t}, {b}, {t}; " +
		"VPAND {c}, {a}, {r}; VPSHUFB {r}, {b}, {r}; VPADDB {t}, {r}, {r}",
	"store.narrow": "VPACKUSDW {a}, {a}, {t}; VPERMQ $8, {t}, {t}; VPACKUSWB {tx}, {tx}, {tx}; VMOVQ {tx}, {m}",
	"gather.word":  "VPCMPEQD {t}, {t}, {t}; VPXOR {r}, {r}, {r}; VPGATHERDD {t}, ({a})({b}*4), {r}",
	"gather.bytes": "VPCMPEQD {t}, {t}, {t}; VPXOR {r}, {r}, {r}; VPGATHERDD {t}, ({a})({b}*1), {r}",
})

func amd64Target(level string, vectorBytes int64, vectors, masks []string, own map[string]string) *target {
	templates := maps.Clone(amd64Common)
	maps.Copy(templates, own)
	return &target{
		level: level, vectorBytes: vectorBytes, registers: [3][]string{amd64General, vectors, masks}, templates: templates,
		address: func(base, index string, scale, offset int64) (prepare, operand string) {
			if index == "" {
				return "", fmt.Sprintf("%d(%s)", offset, base)
			}
			return "", fmt.Sprintf("%d(%s)(%s*%d)", offset, base, index, scale)
		},
	}
}

// numbered returns the names from prefix+first up to, but not including, prefix+end.
func numbered(prefix string, first, end int) (names []string) {
	for n := first; n < end; n++ {
		names = append(names, fmt.Sprint(prefix, n))
	}
	return names
}

// table returns the assembly that defines read-only 32-bit words.
func table(name string, words ...uint32) string {
	var text strings.Builder
	for i, word := range words {
		fmt.Fprintf(&text, "\nDATA %s<>+%d(SB)/4, $%#x", name, 4*i, word)
	}
	return fmt.Sprintf("%s\nGLOBL %s<>(SB), RODATA|NOPTR, $%d\n", &text, name, 4*len(words))
}

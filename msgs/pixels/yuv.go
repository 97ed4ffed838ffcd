package pixels

// putYUV writes the pixel of samples in BT.601's video range.
func putYUV(out []byte, luma, blue, red byte) {
	l, u, v := 76309*max(0, int32(luma)-16)+1<<15, int32(blue)-128, int32(red)-128
	*(*[3]byte)(out) = [3]byte{saturate(l + 104597*v), saturate(l - 25675*u - 53279*v), saturate(l + 132201*u)}
}

// saturate returns the byte nearest below a value with 16 fractional bits.
func saturate(value int32) uint8 { return uint8(min(max(value>>16, 0), 255)) }

// yuv is packed 4:2:2, with luma and chroma at the given indexes of each two bytes.
func yuv(luma, chroma int) encoding {
	return encoding{channels: 2, toRGB: func(out []byte, in plane, y int) {
		row, width := in.data[y*in.step:], len(out)/3
		for x := range width {
			pair := row[4*min(x/2, width/2-1)+chroma:] // an odd last pixel has no pair of its own
			putYUV(out[3*x:], row[2*x+luma], pair[0], pair[2])
		}
	}}
}

// semiplanar is all luma, then pairs of chroma with blue at the given index. The shifts are 1 where chroma is halved.
func semiplanar(blue, shiftX, shiftY int) encoding {
	return encoding{channels: 1, chromaRows: 4 >> (shiftX + shiftY), toRGB: func(out []byte, in plane, y int) {
		chroma := in.data[in.height*in.step+y>>shiftY*(2*in.step>>shiftX):]
		for x, luma := range in.data[y*in.step:][:len(out)/3] {
			pair := chroma[x>>shiftX*2:]
			putYUV(out[3*x:], luma, pair[blue], pair[1-blue])
		}
	}}
}

// planar is 4:2:0 as all luma, then each chroma, with blue's plane at the given index.
func planar(blue int) encoding {
	return encoding{channels: 1, chromaRows: 1, toRGB: func(out []byte, in plane, y int) {
		row := func(index int) []byte { return in.data[in.height*in.step+(index*in.height/2+y/2)*(in.step/2):] }
		blues, reds := row(blue), row(1-blue)
		for x, luma := range in.data[y*in.step:][:len(out)/3] {
			putYUV(out[3*x:], luma, blues[x/2], reds[x/2])
		}
	}}
}

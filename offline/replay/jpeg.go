package replay

import (
	"gswam/core/img"
	"gswam/core/img/fastjpeg"
	"gswam/msgs"
)

// jpegQuality keeps the loss far below a prediction's own error.
const jpegQuality = 85

// jpegEncoder compresses the nodes' rgb8 images, and reuses its memory.
type jpegEncoder struct{ fastjpeg.Encoder }

// compress returns a message that is valid until the next call.
func (e *jpegEncoder) compress(m *msgs.Image) *msgs.CompressedImage {
	picture := &img.RGB{Width: int(m.Width), Height: int(m.Height), Pix: m.Data}
	return &msgs.CompressedImage{Header: m.Header, Format: "rgb8; jpeg compressed bgr8", Data: e.Encode(picture, 1, jpegQuality)}
}

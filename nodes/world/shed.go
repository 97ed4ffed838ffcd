package world

import "fmt"

// shedder gives up optional work while frames are being missed, and takes it up again as they stop being.
type shedder struct {
	pressure float64 // the frames missed lately
	frames   int
}

// note takes each frame that arrives, and whether one was missed before it.
func (s *shedder) note(missed bool) {
	const memory, most = 0.99, 16
	s.frames++
	if s.pressure *= memory; missed {
		s.pressure = min(s.pressure+1, most)
	}
}

// refines reports whether there is time for refinement, which goes first.
func (s *shedder) refines() bool { return s.pressure < 0.5 }

// drawingStride returns how many frames pass for each whose futures are drawn.
func (s *shedder) drawingStride() int { return 1 << int(s.pressure/4) }

func (s *shedder) draws() bool { return s.frames%s.drawingStride() == 0 }

// Shed says what optional work the node is leaving out to keep up with the camera. It is empty if none.
func (n *Node) Shed() string {
	switch stride := n.shedder.drawingStride(); {
	case stride > 1:
		return fmt.Sprintf("refinement, and future images for all but one frame in %d", stride)
	case !n.shedder.refines() && n.settings.RefineSteps > 0:
		return "refinement"
	}
	return ""
}

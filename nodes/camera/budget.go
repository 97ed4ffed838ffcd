package camera

// referenceShare is the reference camera's part of the rig's pixels, where each other camera's is one.
// It looks where the vehicle goes, so it must see the farthest.
const referenceShare = 2.5

// pixelBudget returns the most pixels that one of a rig's cameras may have in all its views. The reference has the index 0.
func pixelBudget(rigPixels, cameras, index int) int {
	share := 1.0
	if index == 0 {
		share = referenceShare
	}
	return int(float64(rigPixels) * share / (referenceShare + float64(cameras-1)))
}

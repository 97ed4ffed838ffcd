package camera

// referenceShare is the reference camera's part of the rig's pixels, where each other camera's is one.
// It looks where the vehicle goes, so it must see the farthest.
const referenceShare = 2.5

// rigGrowth is how many times one camera's pixels a rig may have in all. Each pixel of a single camera costs less than one of a stereo pair.
const rigGrowth = 1.65

// pixelBudget returns the most pixels that one of a rig's cameras may have in all its views. The reference has the index 0.
func pixelBudget(onePixels, cameras, index int) int {
	share := 1.0
	if index == 0 {
		share = referenceShare
	}
	return min(int(rigGrowth*float64(onePixels)*share/(referenceShare+float64(cameras-1))), onePixels)
}

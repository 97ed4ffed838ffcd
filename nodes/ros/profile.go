//go:build ros

package ros

import (
	"os"
	"path/filepath"

	"gswam/internal/diskspace"
)

// chooseProfile has Fast DDS in this process use the package's fastdds.xml, unless the user has configured it in any way.
// A container's shared memory is often too small for that profile.
func chooseProfile() {
	const neededBytes = 256 << 20
	for _, name := range []string{"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS"} {
		if _, set := os.LookupEnv(name); set {
			return
		}
	}
	if own, _ := filepath.Glob("DEFAULT_FAST*_PROFILES.xml"); own != nil || diskspace.Check("/dev/shm", neededBytes) != nil {
		return
	}
	name := "FASTDDS_DEFAULT_PROFILES_FILE" // Kilted renamed it, and warns of the old name.
	if os.Getenv("ROS_DISTRO") < "kilted" {
		name = "FASTRTPS_DEFAULT_PROFILES_FILE"
	}
	for _, prefix := range filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")) {
		profile := filepath.Join(prefix, "share/gswam/config/fastdds.xml")
		if _, err := os.Stat(profile); err == nil {
			_ = os.Setenv(name, profile) // It fails only for a malformed name.
			return
		}
	}
}

package camera

// Settings say how to take the cameras' messages.
type Settings struct {
	Mono            bool    `mapstructure:"mono" help:"ignore the right camera and depth"`
	Transport       string  `mapstructure:"transport" oneof:"any raw compressed" help:"which form of the images to subscribe to"`
	Rectified       bool    `mapstructure:"rectified" help:"the images are rectified already (image_rect), although camera_info describes the raw ones"`
	CalibrationFile string  `mapstructure:"calibration_file" help:"a calibration to use instead of the camera_info topics: one file, or LEFT,RIGHT"`
	BaselineM       float64 `mapstructure:"baseline_m" min:"0" max:"10" help:"metres between the cameras; 0 takes them from camera_info, else from TF"`
	MaxPixels       int     `mapstructure:"max_pixels" min:"10000" max:"16777216" help:"larger images are scaled down to this many pixels"`
	MaxSkewS        float64 `mapstructure:"max_skew_s" min:"0" max:"1" help:"the most seconds between the stamps of a left and a right image that form a pair"`
	BaseFrame       string  `mapstructure:"base_frame" help:"the vehicle's TF frame, on which the camera is placed"`
}

// DefaultSettings returns the settings that suit most rigs.
func DefaultSettings() Settings {
	return Settings{Transport: "any", MaxPixels: 600_000, MaxSkewS: 0.02, BaseFrame: "base_link"}
}

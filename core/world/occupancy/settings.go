package occupancy

// Settings holds the size of the map and what counts as an obstacle.
type Settings struct {
	CellM        float64 `mapstructure:"cell_m" min:"0.02" max:"2" help:"Side of a cell of the occupancy grid (m)."`
	Cells        int     `mapstructure:"cells" min:"16" max:"4096" help:"Cells along each side of the grid, which scrolls with the vehicle. At speed it lies farther ahead, and grows to up to twice this."`
	RangeM       float64 `mapstructure:"range_m" min:"1" max:"200" help:"The farthest that depth is used for the grid (m). Within that, the vehicle's speed and the rig's range decide."`
	FreeS        float64 `mapstructure:"free_s" min:"0.1" max:"600" help:"A free cell becomes unknown this long after it was last seen (s). Obstacles stay."`
	MinHeightM   float64 `mapstructure:"min_height_m" min:"0.02" max:"2" help:"Anything lower than this above the ground can be driven over (m)."`
	MaxHeightM   float64 `mapstructure:"max_height_m" min:"0.1" max:"10" help:"Anything higher than this above the ground can be driven under (m)."`
	BlindHeightM float64 `mapstructure:"blind_height_m" min:"0" max:"10" help:"Ground that lies below a camera's view counts as free where anything taller than this would show (m). 0 leaves it unknown."`
}

// DefaultSettings returns the settings for a car.
func DefaultSettings() Settings {
	return Settings{CellM: 0.2, Cells: 400, RangeM: 120, FreeS: 5, MinHeightM: 0.3, MaxHeightM: 2, BlindHeightM: 1}
}

package calib

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gswam/core/geom"
)

// openCVDialect matches what OpenCV writes and YAML forbids.
var openCVDialect = regexp.MustCompile(`(?m)^\s*%YAML.*$|!!opencv-matrix`)

// matrix is numbers written as a list, a list of rows, or a mapping with a "data" list.
type matrix []float64

// UnmarshalYAML implements yaml.Unmarshaler.
func (m *matrix) UnmarshalYAML(node *yaml.Node) error {
	var stored struct {
		Rows, Cols int
		Data       []float64
	}
	var err error
	switch {
	case node.Kind == yaml.MappingNode:
		err = node.Decode(&stored)
	case len(node.Content) > 0 && node.Content[0].Kind == yaml.SequenceNode:
		var rows [][]float64
		err = node.Decode(&rows)
		stored.Data = slices.Concat(rows...)
	default:
		err = node.Decode(&stored.Data)
	}
	*m = stored.Data
	if want := stored.Rows * stored.Cols; err == nil && want != 0 && want != len(*m) {
		return fmt.Errorf("line %d: a %dx%d matrix has %d numbers; use a decimal point, and commas between numbers", node.Line, stored.Rows, stored.Cols, len(*m))
	}
	return err
}

// yamlCamera holds the keys of ROS's camera_info files, Kalibr's chains and EuRoC's sensor.yaml.
type yamlCamera struct {
	Width  int    `yaml:"image_width"`
	Height int    `yaml:"image_height"`
	K      matrix `yaml:"camera_matrix"`
	R      matrix `yaml:"rectification_matrix"`
	P      matrix `yaml:"projection_matrix"`
	Model  string `yaml:"distortion_model"`
	D      matrix `yaml:"distortion_coefficients"`

	Projection         string `yaml:"camera_model"`
	Intrinsics         matrix `yaml:"intrinsics"`
	Resolution         []int  `yaml:"resolution"`
	KalibrD            matrix `yaml:"distortion_coeffs"`
	Topic              string `yaml:"rostopic"`
	CameraFromPrevious matrix `yaml:"T_cn_cnm1"`
	CameraFromIMU      matrix `yaml:"T_cam_imu"`
	IMUFromCamera      matrix `yaml:"T_imu_cam"`
	BodyFromCamera     matrix `yaml:"T_BS"`
}

// decodeYAML reads YAML, or OpenCV's dialect of it, into target.
func decodeYAML(text string, target any) error {
	if err := yaml.Unmarshal([]byte(openCVDialect.ReplaceAllString(text, "")), target); err != nil {
		return fmt.Errorf("%.200s; indent with spaces, leave numbers unquoted, and check that it is %s", strings.Join(strings.Fields(err.Error()), " "), knownFormats)
	}
	return nil
}

func parseYAML(text string) ([]Mounted, error) {
	var file struct {
		Single yamlCamera           `yaml:",inline"`
		Others map[string]yaml.Node `yaml:",inline"`
	}
	if err := decodeYAML(text, &file); err != nil {
		return nil, err
	}
	var chain []Mounted
	for {
		name := fmt.Sprint("cam", len(chain))
		node, found := file.Others[name]
		if !found {
			break
		}
		var y yamlCamera
		if err := node.Decode(&y); err != nil {
			return nil, fmt.Errorf("%s: %.200s; leave numbers unquoted", name, strings.Join(strings.Fields(err.Error()), " "))
		}
		camera, err := y.camera()
		if err == nil && len(chain) > 0 {
			err = camera.follow(&chain[len(chain)-1], y.CameraFromPrevious)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		chain = append(chain, camera)
	}
	if len(chain) > 0 {
		return chain, nil
	}
	single, err := file.Single.camera()
	return []Mounted{single}, err
}

// follow places a chain's camera after the one before it.
func (m *Mounted) follow(previous *Mounted, cameraFromPrevious matrix) error {
	if cameraFromPrevious == nil {
		if previous.BodyFromCamera == nil || m.BodyFromCamera == nil {
			return errors.New("nothing places it relative to the camera before it; add T_cn_cnm1")
		}
		return nil
	}
	step, err := rigid("T_cn_cnm1", cameraFromPrevious)
	if err != nil {
		return err
	}
	previous.BodyFromCamera = cmp.Or(previous.BodyFromCamera, new(geom.Identity()))
	m.BodyFromCamera = new(previous.BodyFromCamera.Mul(step.Inverse()))
	return nil
}

// unifiedModels are Kalibr's projections whose intrinsics start with numbers of their own.
var unifiedModels = map[string]struct {
	model   string
	leading int
}{"omni": {Omni, 1}, "ds": {DoubleSphere, 2}, "eucm": {ExtendedUnified, 2}}

// takeProjection applies camera_model, which is Kalibr's projection, but the lens model in some versions of ost.yaml.
func (y *yamlCamera) takeProjection(m *Matrices) error {
	name := strings.ToLower(y.Projection)
	unified, isUnified := unifiedModels[name]
	switch {
	case name == "" || name == "pinhole":
	case isUnified && len(y.Intrinsics) == unified.leading+4:
		if modelAliases[strings.ToLower(m.Model)] != PlumbBob || len(m.D) > 4 {
			return fmt.Errorf("its camera_model %s takes no distortion but four radtan coefficients", name)
		}
		m.Model, m.D, y.Intrinsics = unified.model, slices.Concat(y.Intrinsics[:unified.leading], m.D), y.Intrinsics[unified.leading:]
		y.KalibrD = m.D
	case isUnified:
		return fmt.Errorf("intrinsics has %d numbers, and the camera_model %q needs %d", len(y.Intrinsics), name, unified.leading+4)
	case y.K != nil:
		m.Model = cmp.Or(m.Model, name)
	default:
		return fmt.Errorf("its camera_model is %.40q; calibrate again as pinhole, omni, ds or eucm", y.Projection)
	}
	return nil
}

func (y *yamlCamera) camera() (Mounted, error) {
	m := Matrices{Width: y.Width, Height: y.Height, Model: y.Model, D: slices.Concat(y.D, y.KalibrD)}
	if len(y.Resolution) == 2 {
		m.Width, m.Height = y.Resolution[0], y.Resolution[1]
	}
	if err := y.takeProjection(&m); err != nil {
		return Mounted{}, err
	}
	switch {
	case y.K == nil && y.Intrinsics == nil:
		return Mounted{}, errors.New("it has neither camera_matrix nor intrinsics; check that it is " + knownFormats)
	case m.Width <= 0 || m.Height <= 0:
		return Mounted{}, errors.New("it lacks the image size; add image_width and image_height, or resolution")
	case y.D == nil && y.KalibrD == nil && (y.K != nil || m.Model != "") && !strings.EqualFold(m.Model, "none"):
		return Mounted{}, errors.New("it lacks distortion_coefficients; give them under that name, or as [] for a lens without distortion")
	case m.Model == "" && len(m.D) == 4:
		return Mounted{}, errors.New("its four distortion coefficients could be plumb_bob or equidistant; add distortion_model")
	case y.K != nil:
		err := cmp.Or(fill(m.K[:], "camera_matrix", y.K), fillIfGiven(m.R[:], "rectification_matrix", y.R), fillIfGiven(m.P[:], "projection_matrix", y.P))
		return mount(m, err)
	}
	var k [4]float64
	err := fill(k[:], "intrinsics", y.Intrinsics)
	m.K = [9]float64{k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1}
	camera, err := mount(m, err)
	camera.Topic = y.Topic
	switch {
	case err != nil:
	case y.BodyFromCamera != nil:
		camera.BodyFromCamera, err = rigid("T_BS", y.BodyFromCamera)
	case y.IMUFromCamera != nil:
		camera.BodyFromCamera, err = rigid("T_imu_cam", y.IMUFromCamera)
	case y.CameraFromIMU != nil:
		if camera.BodyFromCamera, err = rigid("T_cam_imu", y.CameraFromIMU); err == nil {
			*camera.BodyFromCamera = camera.BodyFromCamera.Inverse()
		}
	}
	return camera, err
}

package calib

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gswam/core/geom"
)

// The lens models, with their coefficients. The first three names are ROS's.
const (
	PlumbBob           = "plumb_bob"           // k1 k2 p1 p2 k3
	RationalPolynomial = "rational_polynomial" // k1 k2 p1 p2 k3 k4 k5 k6
	Equidistant        = "equidistant"         // k1 k2 k3 k4
	Omni               = "omni"                // xi k1 k2 p1 p2 (Mei and Rives, 2007)
	DoubleSphere       = "double_sphere"       // xi alpha (Usenko, Demmel and Cremers, 2018)
	ExtendedUnified    = "eucm"                // alpha beta (Khomutenko, Garcia and Martinet, 2016)
)

var (
	coefficients = map[string]int{PlumbBob: 5, RationalPolynomial: 8, Equidistant: 4, Omni: 5, DoubleSphere: 2, ExtendedUnified: 2}
	modelAliases = map[string]string{
		"": PlumbBob, "none": PlumbBob, "radtan": PlumbBob, "radial-tangential": PlumbBob, "pinhole": PlumbBob,
		"brown conrady": PlumbBob, "modified brown conrady": PlumbBob, "inverse brown conrady": PlumbBob, // librealsense's names
		"equi": Equidistant, "fisheye": Equidistant, "kannala_brandt": Equidistant, "kannala brandt4": Equidistant, "ds": DoubleSphere,
	}
)

func (c *Camera) setDistortion(d []float64) error {
	c.Model = strings.ToLower(c.Model)
	if name, ok := modelAliases[c.Model]; ok {
		c.Model = name
	}
	for len(d) > 0 && d[len(d)-1] == 0 {
		d = d[:len(d)-1]
	}
	if c.Model == PlumbBob && len(d) > coefficients[PlumbBob] {
		c.Model = RationalPolynomial
	}
	if most, known := coefficients[c.Model]; !known {
		return fmt.Errorf("its distortion model %.40q is none of %s", c.Model, strings.Join(slices.Sorted(maps.Keys(coefficients)), ", "))
	} else if len(d) > most {
		return fmt.Errorf("it has %d distortion coefficients, and %s takes at most %d", len(d), c.Model, most)
	}
	copy(c.Distortion[:], d)
	if xi := c.Distortion[0]; (c.Model == Omni || c.Model == DoubleSphere) && xi <= -1 {
		return fmt.Errorf("its xi is %g, and must be over -1", xi)
	}
	return nil
}

// fisheye reports whether the lens model can describe a field of 180 degrees or more.
func (c Camera) fisheye() bool { return c.Model != PlumbBob && c.Model != RationalPolynomial }

// centralPinhole returns the pinhole that has the lens's scale at the image's centre.
func (c Camera) centralPinhole() geom.Camera {
	view := c.Raw
	if c.Model == Omni || c.Model == DoubleSphere {
		view.Fx, view.Fy = view.Fx/(1+c.Distortion[0]), view.Fy/(1+c.Distortion[0])
	}
	return view
}

// Project returns the raw pixel that shows the direction ray, given along the rectified axes.
func (c *Camera) Project(ray geom.Vec3) (u, v float64) {
	r, d := &c.RectifiedFromRaw, &c.Distortion
	p := r[0].Scale(ray.X).Add(r[1].Scale(ray.Y)).Add(r[2].Scale(ray.Z))
	switch c.Model {
	case Equidistant:
		radius := math.Hypot(p.X, p.Y)
		angle := math.Atan2(radius, p.Z)
		a2 := angle * angle
		scale := angle * (1 + a2*(d[0]+a2*(d[1]+a2*(d[2]+a2*d[3])))) / max(radius, math.SmallestNonzeroFloat32)
		p = geom.V(p.X*scale, p.Y*scale, 1)
	case Omni:
		p.Z += d[0] * p.Norm()
		p = distort(p, &[8]float64{d[1], d[2], d[3], d[4]})
	case DoubleSphere:
		p.Z += d[0] * p.Norm()
		p.Z = d[1]*p.Norm() + (1-d[1])*p.Z
	case ExtendedUnified:
		p.Z = d[0]*math.Sqrt(d[1]*(p.X*p.X+p.Y*p.Y)+p.Z*p.Z) + (1-d[0])*p.Z
	default:
		p = distort(p, d)
	}
	return c.Raw.Project(p)
}

// distort applies OpenCV's radial and tangential distortion, and returns a point at depth one.
func distort(p geom.Vec3, d *[8]float64) geom.Vec3 {
	x, y := p.X/p.Z, p.Y/p.Z
	r2 := x*x + y*y
	scale := (1 + r2*(d[0]+r2*(d[1]+r2*d[4]))) / (1 + r2*(d[5]+r2*(d[6]+r2*d[7])))
	return geom.V(x*scale+2*d[2]*x*y+d[3]*(r2+2*x*x), y*scale+d[2]*(r2+2*y*y)+2*d[3]*x*y, 1)
}

// sees reports whether a direction along the rectified axes lies in the raw image.
func (c *Camera) sees(ray geom.Vec3) bool {
	const marginPx = 1 // the edge pixels are repeated this far
	x, y := c.Project(ray)
	return x >= -marginPx && y >= -marginPx && x <= float64(c.Raw.Width-1+marginPx) && y <= float64(c.Raw.Height-1+marginPx)
}

// reach returns how far, up to limitRad, the camera sees from the rectified axis towards a direction at right angles to it.
// A lens model folds back beyond its field, so the reach also ends where a step outwards stops moving the pixel outwards.
func (c *Camera) reach(towards geom.Vec3, limitRad float64) float64 {
	const stepRad = math.Pi / 360
	axis := c.RectifiedFromRaw.Apply(geom.Vec3{Z: 1})
	var lastCosine, lastRadius float64
	for angle := 0.0; angle < limitRad; angle += stepRad {
		ray := towards.Scale(math.Sin(angle)).Add(geom.Vec3{Z: math.Cos(angle)})
		u, v := c.Project(ray)
		cosine, radius := ray.Dot(axis), math.Hypot((u-c.Raw.Cx)/c.Raw.Fx, (v-c.Raw.Cy)/c.Raw.Fy)
		if !c.sees(ray) || angle > 0 && cosine < min(lastCosine-stepRad/4, 0.5) && radius < lastRadius {
			return max(0, angle-stepRad)
		}
		lastCosine, lastRadius = cosine, radius
	}
	return limitRad
}

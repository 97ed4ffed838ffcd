package geom_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"gswam/core/geom"
)

const tolerance = 1e-9

// angles straddle the switch from series to closed forms, and come close to a half turn.
var angles = []float64{0, 1e-12, 1e-7, 0.99e-4, 1.01e-4, 1e-3, 0.3, 2, 2.5, math.Pi - 1e-6}

func randomVec(r *rand.Rand) geom.Vec3 {
	return geom.V(r.NormFloat64(), r.NormFloat64(), r.NormFloat64())
}

// forTwists calls check with seeded twists of every angle, and a random pose and point.
func forTwists(check func(twist geom.Twist, other geom.Pose, point geom.Vec3)) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, angle := range angles {
		for range 100 {
			twist := geom.Twist{Linear: randomVec(r).Scale(5), Angular: randomVec(r).Unit().Scale(angle)}
			check(twist, geom.Pose{R: geom.Rotation(randomVec(r)), T: randomVec(r)}, randomVec(r))
		}
	}
}

func matrix(p geom.Pose) *mat.Dense {
	rows := p.Rows()
	return mat.NewDense(4, 4, append(rows[:], 0, 0, 0, 1))
}

func checkVec(t *testing.T, what string, got, want geom.Vec3) {
	t.Helper()
	if !(got.Sub(want).Norm() <= tolerance) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func checkPose(t *testing.T, what string, got geom.Pose, want mat.Matrix) {
	t.Helper()
	if !mat.EqualApprox(matrix(got), want, tolerance) {
		t.Fatalf("%s: got\n%v\nwant\n%v", what, mat.Formatted(matrix(got)), mat.Formatted(want))
	}
}

func TestExpIsTheMatrixExponential(t *testing.T) {
	forTwists(func(twist geom.Twist, _ geom.Pose, _ geom.Vec3) {
		v, w := twist.Linear, twist.Angular
		var want mat.Dense
		want.Exp(mat.NewDense(4, 4, []float64{0, -w.Z, w.Y, v.X, w.Z, 0, -w.X, v.Y, -w.Y, w.X, 0, v.Z, 0, 0, 0, 0}))
		checkPose(t, "Exp", twist.Exp(), &want)
	})
}

func TestLogUndoesExpForEitherSignOfTheQuaternion(t *testing.T) {
	forTwists(func(twist geom.Twist, _ geom.Pose, _ geom.Vec3) {
		p := twist.Exp()
		for _, r := range []geom.Quat{p.R, {W: -p.R.W, X: -p.R.X, Y: -p.R.Y, Z: -p.R.Z}} {
			got := geom.Pose{R: r, T: p.T}.Log()
			checkVec(t, "linear", got.Linear, twist.Linear)
			checkVec(t, "angular", got.Angular, twist.Angular)
		}
	})
}

func TestPosesComposeAsTheirMatrices(t *testing.T) {
	forTwists(func(twist geom.Twist, q geom.Pose, point geom.Vec3) {
		p := twist.Exp()
		var product, inverse, moved mat.Dense
		product.Mul(matrix(p), matrix(q))
		checkPose(t, "Mul", p.Mul(q), &product)
		if err := inverse.Inverse(matrix(p)); err != nil {
			t.Fatal(err)
		}
		checkPose(t, "Inverse", p.Inverse(), &inverse)
		moved.Mul(matrix(p), mat.NewVecDense(4, []float64{point.X, point.Y, point.Z, 1}))
		checkVec(t, "Apply", p.Apply(point), geom.V(moved.At(0, 0), moved.At(1, 0), moved.At(2, 0)))
		checkVec(t, "Mat3.Mul", p.R.Mat3().Mul(q.R.Mat3()).Apply(point), p.R.Apply(q.R.Apply(point)))
		checkPose(t, "PoseFromRows", geom.PoseFromRows(p.Rows()), matrix(p))
	})
}

func TestInterpolationFollowsTheScrew(t *testing.T) {
	forTwists(func(twist geom.Twist, start geom.Pose, _ geom.Vec3) {
		end := start.Mul(twist.Exp())
		for _, share := range []float64{0, 0.3, 1, 2} {
			checkPose(t, "Interpolate", start.Interpolate(end, share), matrix(start.Mul(twist.Scale(share).Exp())))
		}
	})
}

func TestEulerAnglesFollowREP103(t *testing.T) {
	forward, left, up := geom.V(1, 0, 0), geom.V(0, 1, 0), geom.V(0, 0, 1)
	checkVec(t, "yaw turns left", geom.Euler(0, 0, math.Pi/2).Apply(forward), left)
	checkVec(t, "pitch lowers the nose", geom.Euler(0, math.Pi/2, 0).Apply(up), forward)
	checkVec(t, "roll comes before yaw", geom.Euler(math.Pi/2, 0, math.Pi/2).Apply(left), up)
	checkVec(t, "optical z", geom.BodyFromOptical().Apply(geom.V(0, 0, 1)), forward)
	checkVec(t, "optical x", geom.BodyFromOptical().Apply(geom.V(-1, 0, 0)), left)
	forTwists(func(_ geom.Twist, p geom.Pose, point geom.Vec3) {
		checkVec(t, "round trip", geom.Euler(p.R.Euler()).Apply(point), p.R.Apply(point))
	})
}

func TestCameraAndRigInvertTheirProjections(t *testing.T) {
	rig := geom.Rig{Camera: geom.Camera{Width: 640, Height: 480, Fx: 500, Fy: 510, Cx: 300, Cy: 250}, BaselineM: 0.3}
	forTwists(func(_ geom.Twist, _ geom.Pose, point geom.Vec3) {
		point.Z = 1 + math.Abs(point.Z)
		u, v := rig.Project(point)
		rightU, _ := rig.Project(point.Sub(geom.V(rig.BaselineM, 0, 0)))
		checkVec(t, "Ray", rig.Ray(u, v).Scale(point.Z), point)
		checkVec(t, "Point", rig.Point(u, v, u-rightU), point)
	})
	small := rig.Resized(160, 240)
	checkVec(t, "top left corner", small.Ray(-0.5, -0.5), rig.Ray(-0.5, -0.5))
	checkVec(t, "bottom right corner", small.Ray(159.5, 239.5), rig.Ray(639.5, 479.5))
}

func TestUnitOfZeroIsZero(t *testing.T) { checkVec(t, "Unit", geom.Vec3{}.Unit(), geom.Vec3{}) }

func ExampleTwist_Exp() {
	// 10 m/s while turning left at 0.5 rad/s is a circle of radius 20 m.
	turning := geom.Twist{Linear: geom.V(10, 0, 0), Angular: geom.V(0, 0, 0.5)}
	quarter := turning.Scale(math.Pi).Exp()
	fmt.Printf("%.1f\n", quarter.T)
	// Output: {20.0 20.0 0.0}
}

func ExampleWrapAngle() {
	fmt.Printf("%.3f\n", geom.WrapAngle(3-(-3)))
	// Output: -0.283
}

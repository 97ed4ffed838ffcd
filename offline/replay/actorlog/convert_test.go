package actorlog

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gswam/core/geom"
	"gswam/msgs"
	"gswam/msgs/convert"
)

func TestLine(t *testing.T) {
	step := func(dt, x float64) msgs.Action {
		action := msgs.Action{Dt: dt, Transform: convert.TransformMsg(geom.Translation(geom.V(x, 0, 0)))}
		action.Covariance[0], action.Covariance[1], action.Covariance[7] = 0.4, 0.05, 0.1
		return action
	}
	record := FromActions(12, 0, &msgs.ActorActions{
		Header:        msgs.Header{Stamp: msgs.Time{Sec: 1, Nanosec: 2e8}},
		Valid:         true,
		RangeM:        42.5,
		Faults:        []string{"low_visibility"},
		Ego:           msgs.Actor{Twist: msgs.Twist{Linear: msgs.Vector3{X: 13}}, Actions: []msgs.Action{step(0.1, 1.3)}},
		EgoFromCamera: convert.TransformMsg(geom.Pose{R: geom.BodyFromOptical().R, T: geom.V(1, 0, 1.6)}),
		Actors: []msgs.Actor{{
			ID: 3, Classification: msgs.ActorBicycle, Moving: true, Visible: true,
			Existence: 0.9, ClassProbabilities: [8]float64{msgs.ActorBicycle: 0.8, msgs.ActorUnknown: 0.2, msgs.ActorBus: 1e-9},
			Pose:    convert.PoseMsg(geom.Pose{R: geom.Euler(0, 0, math.Pi/2), T: geom.V(30, 1, 0.8)}),
			Size:    msgs.Vector3{X: 2, Y: 0.5, Z: 1.5},
			Twist:   msgs.Twist{Linear: msgs.Vector3{X: 4}},
			Actions: []msgs.Action{step(0.9, 3.6), step(1, 4)},
		}},
	})
	const want = `{"frame":12,"stamp":1.2,"faults":["low_visibility"],"range_m":42.5,"epoch":0,` +
		`"camera":[0,0,1,1,-1,0,0,0,0,-1,0,1.6],"ego_velocity":[13,0,0],` +
		`"ego_futures":[{"dt":0.1,"position":[2.3,0,1.6],"action":[1.3,0,0,0,0,0],"covariance":[0.4,0.05,0.1]}],` +
		`"actors":[{"id":3,"class":"bicycle","existence":0.9,"class_probabilities":{"bicycle":0.8,"unknown":0.2},` +
		`"moving":true,"position":[30,1,0.8],"yaw":1.570796,"size":[2,0.5,1.5],` +
		`"velocity":[0,4,0],"futures":[{"dt":1,"position":[30,5,0.8],"action":[4,0,0,0,0,0],"covariance":[0.4,0.05,0.1]}]}]}`
	if got, _ := json.Marshal(record); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestActionAppliedToThePresentPoseGivesTheFuture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pose := func() geom.Pose {
			n := func() float64 { return rapid.Float64Range(-1, 1).Draw(t, "n") }
			return geom.Pose{R: geom.Euler(n(), n(), 3*n()), T: geom.V(n(), n(), n()).Scale(20)}
		}
		now, move, egoFromCamera := pose(), pose(), pose()
		body := msgs.Actor{Pose: convert.PoseMsg(now), Actions: []msgs.Action{{Dt: 1, Transform: convert.TransformMsg(move)}}}
		record := FromActions(0, 0, &msgs.ActorActions{
			Ego: body, EgoFromCamera: convert.TransformMsg(egoFromCamera), Actors: []msgs.Actor{body},
		})
		check := func(present geom.Pose, future Future, want geom.Vec3) {
			applied := present.Apply(Vec(future.Action[:3]).Vec3())
			if applied.Sub(want).Norm() > 1e-4 || future.Position.Vec3().Sub(want).Norm() > 1e-4 {
				t.Fatalf("the action leads to %v and the position is %v, want %v", applied, future.Position, want)
			}
		}
		actor := record.Actors[0]
		check(geom.Pose{R: geom.Euler(0, 0, actor.YawRad), T: actor.Position.Vec3()}, actor.Futures[0], now.Mul(move).T)
		check(record.WorldFromCamera().Mul(geom.BodyFromOptical().Inverse()), record.EgoFutures[0], now.Mul(move).Mul(egoFromCamera).T)
	})
}

func TestProbabilitiesAreOptionalAndPassThrough(t *testing.T) {
	line := func(fields string) []byte {
		return []byte(`{"stamp":0,"camera":[0,0,1,0,-1,0,0,0,0,-1,0,0],"actors":[{"id":1,"class":"Car","yaw":0,"position":[9,0,0]` + fields + `}]}`)
	}
	for fields, want := range map[string]string{
		"": "1 map[car:1]",
		`,"existence":0.4,"class_probabilities":{"car":0.5,"statue":0.25,"unknown":0.25}`: "0.4 map[car:0.5 unknown:0.5]",
	} {
		record, err := parse(line(fields))
		if err != nil {
			t.Fatal(err)
		}
		actor := FromActions(0, 0, &msgs.ActorActions{Actors: record.Tracks().Actors}).Actors[0]
		if got := fmt.Sprint(actor.Existence, actor.ClassProbabilities); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := parse(line(`,"existence":90`)); err == nil || !strings.Contains(err.Error(), "from 0 to 1") {
		t.Errorf("a percentage gives %v", err)
	}
}

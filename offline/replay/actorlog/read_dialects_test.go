package actorlog

import (
	"strings"
	"testing"

	"gswam/msgs/convert"
)

const otherTracker = `{"frame": 7.0, "stamp": 1, "camera": [1,0,0,0, 0,1,0,0, 0,0,1,0], "actors": [{"id": 3.0e0, "class": "Cyclist", "yaw": 0, "position": [1.0, 2, 3]}]}`

func TestOtherTrackersClassNames(t *testing.T) {
	for want, names := range map[string]string{
		"car":        "Car Van vehicle.car TYPE_VEHICLE REGULAR_VEHICLE",
		"truck":      "Truck vehicle.trailer BOX_TRUCK construction_vehicle",
		"bus":        "bus vehicle.bus.rigid SCHOOL_BUS",
		"bicycle":    "bicycle Cyclist TYPE_CYCLIST vehicle.bicycle",
		"motorcycle": "motorcycle motorbike MOTORCYCLIST",
		"pedestrian": "pedestrian person Person_sitting human.pedestrian.construction_worker",
		"unknown":    "unknown Tram Misc static_object.bicycle_rack",
	} {
		for _, name := range strings.Fields(names) {
			if class, known := ClassOf(name); convert.ClassName(class) != want || !known {
				t.Errorf("%s is %s, want %s", name, convert.ClassName(class), want)
			}
		}
	}
	if _, known := ClassOf("carpet"); known {
		t.Error("a carpet is known")
	}
}

func TestWholeNumbersMayHaveAPoint(t *testing.T) {
	if record, err := parse([]byte(otherTracker)); err != nil || record.Frame != 7 || record.Actors[0].ID != 3 {
		t.Errorf("got %+v, %v", record, err)
	}
	if _, err := parse([]byte(strings.Replace(otherTracker, "3.0e0", "3.5", 1))); err == nil || !strings.Contains(err.Error(), "id") {
		t.Errorf("an id of 3.5 gave %v", err)
	}
}

func FuzzOtherTrackers(f *testing.F) {
	f.Add(otherTracker)
	f.Fuzz(func(_ *testing.T, line string) {
		if record, err := parse([]byte(line)); err == nil {
			record.Tracks()
		}
	})
}

package tracking

import (
	"maps"
	"slices"

	"gswam/core/actor"
	"gswam/core/perception/inference"
)

// Identities joins the actors of cameras that measure depth with those of single cameras. The zero value is ready to use.
type Identities struct {
	known  map[source]identity
	lastID uint32
}

// source is an actor's id in one of the two lists.
type source struct {
	ranged bool
	id     uint32
}

type identity struct {
	id    uint32
	seenS float64
}

// Join returns the ranged actors in their order, and then the outlined ones that are not among them.
// A thing keeps the id that it was first reported with, as it passes from one list to the other.
func (n *Identities) Join(ranged, outlined []actor.Actor, nowS float64) []actor.Actor {
	const memoryS = 15
	if n.known == nil {
		n.known = map[source]identity{}
	}
	joined, twins := slices.Clone(ranged), make([][]source, len(ranged))
	for i, a := range ranged {
		twins[i] = []source{{true, a.ID}}
	}
	for _, a := range outlined {
		at, leastM := -1, 0.0
		for i, other := range ranged {
			if apartM := groundDistanceM(a.Centre, other.Centre); len(twins[i]) == 1 && sameThing(&other, &a) && (at < 0 || apartM < leastM) {
				at, leastM = i, apartM
			}
		}
		switch {
		case at >= 0:
			// Depth places a thing better, unless it has shown no more than a standing shape.
			twins[at] = append(twins[at], source{false, a.ID})
			if other := &ranged[at]; a.Visible && (!other.Visible || !other.Moving && other.Class == actor.Unknown) {
				joined[at] = a
			}
		case len(joined) < actor.MaxCount:
			joined, twins = append(joined, a), append(twins, []source{{false, a.ID}})
		}
	}
	for i := range joined {
		joined[i].ID = n.name(twins[i], joined[:i], nowS)
	}
	maps.DeleteFunc(n.known, func(_ source, known identity) bool { return nowS-known.seenS > memoryS })
	return joined
}

// name gives an actor the oldest id of its sources that no earlier actor has, or else a new one.
func (n *Identities) name(sources []source, earlier []actor.Actor, nowS float64) uint32 {
	id := n.lastID + 1
	for _, s := range sources {
		if known, found := n.known[s]; found && !slices.ContainsFunc(earlier, func(a actor.Actor) bool { return a.ID == known.id }) {
			id = min(id, known.id)
		}
	}
	n.lastID = max(n.lastID, id)
	for _, s := range sources {
		n.known[s] = identity{id, nowS}
	}
	return id
}

// sameThing allows for a single camera's error of range.
func sameThing(ranged, outlined *actor.Actor) bool {
	const slackM = 0.7
	return (ranged.Class == actor.Unknown || inference.Confusable(ranged.Class, outlined.Class)) &&
		min(gapM(ranged.Box, outlined.Centre), gapM(outlined.Box, ranged.Centre)) < slackM
}

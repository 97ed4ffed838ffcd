package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"gswam/core/world/mapfile"
	"gswam/internal/settings"
	"gswam/internal/textfile"
	"gswam/msgs"
	"gswam/msgs/convert"
	"gswam/nodes/suite"
	"gswam/nodes/world"
)

func whatIfCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "what-if MAP CANDIDATES.json --frame N",
		Short: "Check trajectories against a frame of a saved map",
		Long: "Put the query of gswam/what_if_batch to a saved map, and print a line of JSON for each candidate.\n" +
			"A pose is x, y and yaw, from where the vehicle is at that frame:\n\n" +
			`  {"dt": [1, 2], "candidates": [[[5, 0, 0], [10, 0, 0]], [[5, 0.5, 0.2], [9, 2, 0.4]]]}`,
		Args: needInputs(cobra.ExactArgs(2), "a map and a file of candidates"),
	}
	all := suite.DefaultSettings()
	frame := cmd.Flags().Int("frame", 0, "the frame to start from")
	react := cmd.Flags().Bool("react", false, "let the actors react to each candidate, through the policy")
	settings.AddFlags(cmd.Flags(), &all)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("frame") {
			return errors.New("say which frame to start from, with --frame N")
		}
		if err := settings.Load(cmd.Flags(), &all); err != nil {
			return err
		}
		request, err := readCandidates(args[1])
		if err != nil {
			return fmt.Errorf("%s: %w; see '%s --help'", args[1], err, cmd.CommandPath())
		}
		file, err := mapfile.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		plan, err := world.SavedPlan(file, *frame, all.World.Planning)
		if err != nil {
			return err
		}
		request.Start, request.React = convert.PoseMsg(plan.Ego.Path[0].Pose()), *react
		response, err := plan.WhatIfBatch(request, all.World.Planning)
		if err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		return printClearances(json.NewEncoder(cmd.OutOrStdout()), response)
	}
	return cmd
}

func readCandidates(path string) (*msgs.WhatIfBatchRequest, error) {
	var given struct {
		Dt         []float64     `json:"dt"`
		Candidates [][][]float32 `json:"candidates"`
		Footprint  [][]float32   `json:"footprint"`
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil {
		return nil, err
	}
	if decoder.More() {
		return nil, errors.New("there is more after the first object")
	}
	request := &msgs.WhatIfBatchRequest{Dt: given.Dt}
	for i, poses := range given.Candidates {
		for _, pose := range poses {
			if request.Poses = append(request.Poses, pose...); len(pose) != 3 {
				return nil, fmt.Errorf("candidate %d has the pose %v, and each needs x, y and yaw", i, pose)
			}
		}
		if len(poses) != len(given.Dt) {
			return nil, fmt.Errorf("candidate %d has %d poses, and needs one for each of the %d dt", i, len(poses), len(given.Dt))
		}
	}
	for _, corner := range given.Footprint {
		if len(corner) != 2 {
			return nil, fmt.Errorf("the footprint has the corner %v, and each needs x and y", corner)
		}
		request.Footprint.Points = append(request.Footprint.Points, msgs.Point32{X: corner[0], Y: corner[1]})
	}
	return request, nil
}

func printClearances(out *json.Encoder, r *msgs.WhatIfBatchResponse) error {
	states := map[uint8]string{msgs.ClearanceFree: "free", msgs.ClearanceUnknown: "unknown", msgs.ClearanceCollision: "collision"}
	number := func(value float32) any { // JSON has no infinity.
		if math.IsInf(float64(value), 0) {
			return nil
		}
		return math.Round(1e3*float64(value)) / 1e3
	}
	for i, state := range r.State {
		err := out.Encode(map[string]any{
			"candidate": i, "state": states[state], "nearest_actor": r.NearestActor[i],
			"to_actors": number(r.ToActors[i]), "to_static": number(r.ToStatic[i]), "to_unknown": number(r.ToUnknown[i]),
			"contact_dt": number(r.ContactDt[i]), "unknown_dt": number(r.UnknownDt[i]), "collision_probability": number(r.CollisionProbability[i]),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

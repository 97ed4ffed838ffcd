package eval

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gswam/internal/browser"
	"gswam/offline/replay"
	"gswam/offline/replay/actorlog"
)

// publishDrive scores 60 frames of recordAt's drive into a folder of out. Its stamps are about 0.13 s apart, never evenly, and never a whole second.
// The prediction of the car that frame 20 makes is missM to one side.
func publishDrive(t *testing.T, out replay.Folder, name string, missM float64) Entry {
	t.Helper()
	s, job := testScorer(), replay.Job{Out: replay.Folder(out.Path(name)), Input: replay.Input{Name: name}}
	score(t, s, 60, 0, func(r *actorlog.Record) {
		*r = recordAt(r.Frame, 0.13*float64(r.Frame)+0.02*math.Sin(float64(r.Frame*r.Frame)))
		r.Actors[0].Class = "car"
		r.EgoFutures[1].Position[1] = 0.2
		if r.Frame == 20 {
			r.Actors[0].Futures[1].Position[1] = missM
		}
	})
	if err := os.Mkdir(string(job.Out), 0o777); err != nil {
		t.Fatal(err)
	}
	result := s.result(job, nil)
	if _, err := s.publish(job, result, nil); err != nil {
		t.Fatal(err)
	}
	return Entry{Name: name, Result: *result}
}

func TestPages(t *testing.T) {
	b, out := browser.Start(t), replay.Folder(t.TempDir())
	const oddName = `<b>50% #1?`
	entries := []Entry{
		publishDrive(t, out, "good", 1), publishDrive(t, out, oddName, 9), {Name: "broken", Error: "<i>no camera"}, publishDrive(t, out, "middling", 4),
	}
	if err := newSummary(entries).write(out); err != nil {
		t.Fatal(err)
	}
	drive := filepath.Join(out.Path("middling"), replay.ReportFile)

	t.Run("the tiles say who won", func(t *testing.T) {
		p := b.Open(t, drive, browser.Laptop)
		p.Expect(`textIn("#verdict b")`, "gswam beats the baseline on 3 of 4 scores. It loses on: Ego error at 1 s.")
		p.Expect(`textIn(".tile.loss")`, "Ego error at 1 s lower is better 0.20 m worse by 0.20 m baseline, constant velocity: 0.00 m")
		p.Expect(`textIn(".tile.win")`, "PSNR, predicted camera higher is better 31.14 dB better by 9.03 dB baseline, copy last frame: 22.11 dB")
		p.Expect(`new Set([".win strong", ".loss strong"].map((verdict) => getComputedStyle($(verdict)).color)).size`, 2)
		p.Expect(`isUncovered($("#play")) && isUncovered($("#picture"))`, true)
	})

	t.Run("uneven stamps keep the marks of whole seconds", func(t *testing.T) {
		p := b.Open(t, drive, browser.Laptop)
		for frame := 3; frame < 33; frame += 3 {
			p.Go(fmt.Sprintf("#frame=%d&actor=7", frame))
			p.Expect(`textIn("#position").split(" ")[1]`, fmt.Sprint(frame))
			// The ego and the car, each at 1 and 3 s: where they were predicted, and where they were seen.
			p.Expect(`[4.5, 3.5].map((size) => $("#birdseye").circles.filter(({radius}) => radius === size).length)`, []int{4, 4})
			p.Expect(`textIn("#followed").endsWith("error 0.30 m at 1 s, 0.30 m at 3 s")`, true)
		}
	})

	t.Run("a peak of the error goes to the prediction", func(t *testing.T) {
		p := b.Open(t, drive, browser.Phone)
		p.Click(`pointIn($(".plot canvas"), ({width}) => [38 + (width - 44) * 20 / 59, 8])`)
		p.Expect(`[textIn("#position").split(" ")[1], $$(".plot b")[2].innerText]`, []string{"20", "4.00"})
	})

	t.Run("the index", func(t *testing.T) {
		const names = `$$("#drives td:first-child").map((cell) => cell.innerText)`
		p := b.Open(t, out.Path(IndexFile), browser.Laptop)
		p.Expect(names, []string{"broken", oddName, "middling", "good"})
		p.Expect(`[textIn(".failure"), textIn(".notice")]`, []string{"<i>no camera", "Recordings that failed: 1. Unfinished: 0. The scores leave them out."})
		for _, want := range [][]string{{oddName, "middling", "good", "broken"}, {"good", "middling", oddName, "broken"}} {
			p.Click(`button("Actor error")`)
			p.Expect(names, want)
		}
		p.Expect(`$$("#worst-paths a").slice(0, 3).map((card) => [card.querySelector("b").innerText, card.querySelector("img").naturalWidth])`,
			[][]any{{"9.00 m · car 7", side}, {"4.00 m · car 7", side}, {"1.00 m · car 7", side}})
		p.Click(`within("#worst-paths a")`)
		p.Expect(`[textIn("h1"), textIn("#followed").includes("error 9.00 m at 1 s")]`, []any{oddName, true})
	})
}

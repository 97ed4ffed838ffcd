package report

import (
	"fmt"
	"math"
	"os"
	"testing"

	"gswam/internal/browser"
)

const (
	shownFrame  = `Number(textIn("#position").match(/frame (\d+) ·/)[1])`
	followedCar = "10.0 m/s · 20 m away · error 3.00 m at 1 s"
)

func grey(level int) []int { return []int{level, level, level} }

// plotPoint is the expression for a frame's place in a plot of a drive of so many frames, at a share of its height.
func plotPoint(selector string, index, frames int, y float64) string {
	return fmt.Sprintf(`pointIn($(%q), ({width, height}) => [38 + (width - 44) * %d / %d, %g * height])`, selector+" canvas", index, frames-1, y)
}

func onBothScreens(t *testing.T, b *browser.Browser, name, path string, test func(*testing.T, *browser.Page)) {
	for kind, screen := range map[string]browser.Screen{"laptop": browser.Laptop, "phone": browser.Phone} {
		t.Run(name+" on a "+kind, func(t *testing.T) { test(t, b.Open(t, path, screen)) })
	}
}

func TestPage(t *testing.T) {
	b, path := browser.Start(t), write(t, build(40, withGrid))
	for name, test := range map[string]func(*testing.T, *browser.Page){
		"markup stays text": markupStaysText, "pictures": picturesAndKeys, "the address follows play": addressFollowsPlay,
		"the time line": timeLineShowsFaults, "the grid, pan and zoom": gridPanAndZoom,
	} {
		t.Run(name, func(t *testing.T) { test(t, b.Open(t, path, browser.Laptop)) })
	}
	onBothScreens(t, b, "following", path, followingAnActor)
	onBothScreens(t, b, "values", path, pointingGivesValues)
	onBothScreens(t, b, "names", write(t, build(5, withCrowd))+"#view=actors", namesAreWhole)
	onBothScreens(t, b, "a rig", write(t, build(40, withRig)), camerasLieAround)
	t.Run("pinch", func(t *testing.T) { pinchZooms(t, b.Open(t, path, browser.Phone)) })
	t.Run("one frame", func(t *testing.T) { oneFrame(b.Open(t, write(t, build(1)), browser.Laptop)) })
	t.Run("two epochs", func(t *testing.T) {
		restart := func(f *Frame) { f.Record.Epoch, f.Outcomes = uint32(f.Record.Frame/110), nil }
		idsEndWithTheirEpoch(b.Open(t, write(t, build(20, restart))+"#frame=109&actor=5", browser.Laptop))
	})
}

func markupStaysText(_ *testing.T, p *browser.Page) {
	p.Expect(shownFrame, 120)
	p.Expect(`[textIn("h1"), textIn(".fault"), textIn("td")]`, []string{markup, markup, markup})
	p.Expect(`$$("img[src=x]").length`, 0)
	p.Expect(`$$(".plot").length`, 2) // that without values is left out
}

func picturesAndKeys(_ *testing.T, p *browser.Page) {
	const left = `colourOn("#picture", 0.6, 0.1)`
	p.Expect(`[colourOn("#picture", 0.4, 0.1), `+left+`]`, [][]int{grey(150), grey(120)})
	p.Drag(p.At(`within("#picture")`), p.At(`within("#picture", 0.8)`))
	p.Expect(left, grey(150))
	p.Click(`button("3 ahead")`)
	p.Expect(left, []int{0, 200, 0})
	p.Click(`button("Given")`)
	p.Expect(left, []int{200, 0, 0})
	p.Press("4")
	p.Expect(`[colourOn("#picture", 0.3, 0.1), colourOn("#picture", 0.2, 0.1)].map(String).map((colour) => colour === "120,120,120")`, []bool{true, false})
	p.Press("ArrowLeft")
	p.Expect(`location.hash`, "#frame=119&view=actors&horizon=3&camera=given&zoom=near&ground=grid")

	p.Click(`within("#worst-psnr a")`)
	p.Expect(`[textIn("#position"), textIn(".plot b"), isUncovered($("#picture"))]`, []any{"frame 107 · 0.7 s", "11.0", true})
	p.Click(`button("Route")`)
	p.Expect(`$("#zoom").lastChild.ariaPressed`, "true")
	p.Click(`within("#birdseye", 0.5, 0.97)`)
	p.Expect(`[textIn("#left-tag"), textIn("#position")]`, []string{"No prediction of this frame is in the report", "frame 100 · 0.0 s"})
	p.Go("#frame=999")
	p.Expect(`textIn("#position")`, "no frame 999, so frame 139 · 3.9 s")
}

func addressFollowsPlay(t *testing.T, p *browser.Page) {
	p.Go("#frame=101")
	p.Expect(shownFrame, 101)
	p.Click(`within("#play")`)
	var seen [2]int
	p.Read(`$("#play").ariaPressed === "true" && `+shownFrame+` > 108 ? [`+shownFrame+`, Number(location.hash.match(/\d+/))] : null`, &seen)
	if seen[0]-seen[1] > 2 {
		t.Errorf("the address has frame %d while frame %d plays", seen[1], seen[0])
	}
	p.Press(" ")
	p.Expect(`$("#play").ariaPressed === "false" && `+shownFrame+` < 139`, true)
	p.Go("#frame=137")
	p.Expect(shownFrame, 137)
	p.Press(" ")
	p.Expect(`[`+shownFrame+`, $("#play").ariaPressed, location.hash.slice(0, 10)]`, []any{139, "false", "#frame=139"})
}

func timeLineShowsFaults(_ *testing.T, p *browser.Page) {
	red, amber, plain := []int{260, 120, 110}, []int{260, 180, 70}, []int{40, 50, 60}
	p.Expect(`[12, 20, 34].map((index) => colourOn("#timeline canvas", index / 39, 0.6))`, [][]int{red, plain, amber})
	p.Expect(`textsOn("#timeline canvas")`, []string{"images_frozen, " + markup, "low_visibility"})
	p.Click(`within("#scrub", 12 / 39)`)
	p.Expect(`[`+shownFrame+`, textIn("#condition")]`, []any{112, "invalid · images_frozen · " + markup})
	p.Go("#frame=134")
	p.Expect(`textIn("#condition")`, "range 42 m · low_visibility")
	p.Click(`within("#worst-invalid a")`)
	p.Expect(shownFrame, 111)

	p.Go("#frame=100")
	p.Expect(`textIn("#condition")`, "starting: no motion yet")
	p.Expect(`/lost|invalid/.test(textIn("#frame") + textIn("#transport") + $("#stage").className)`, false)
}

// carMark is the expression for the mark of where the car was seen, which is the last circle that is drawn of that size.
const carMark = `$("#birdseye").circles.findLast(({radius}) => radius === 3.5)`

func gridPanAndZoom(t *testing.T, p *browser.Page) {
	free, occupied, unknown := []int{20, 50, 40}, []int{140, 110, 90}, grey(0)
	p.Expect(`[[0.4, 0.75], [0.6, 0.75], [0.4, 0.3]].map(([x, y]) => colourOn("#birdseye", x, y))`, [][]int{free, occupied, unknown})

	middle, before := p.At(`within("#birdseye")`), p.At(carMark)
	expectMark := func(x, y float64) {
		t.Helper()
		p.Expect(fmt.Sprintf(`Math.hypot(%s.x - %g, %[1]s.y - %[3]g) < 2`, carMark, x, y), true)
	}
	p.Drag(middle, browser.Point{X: middle.X + 30, Y: middle.Y + 40})
	expectMark(before.X+30, before.Y+40)
	p.Click(`button("Near")`)
	expectMark(before.X, before.Y)
	centre := p.At(`({x: $("#birdseye").clientWidth / 2, y: $("#birdseye").clientHeight / 2})`)
	p.Wheel(p.At(`within("#birdseye")`), -120)
	expectMark(centre.X+1.5*(before.X-centre.X), centre.Y+1.5*(before.Y-centre.Y))
	p.Click(`within("#zoom-out")`)
	expectMark(before.X, before.Y)
}

func pinchZooms(t *testing.T, p *browser.Page) {
	const errorPx = `distance(...[3.5, 4.5].map((size) => $("#birdseye").circles.find(({radius}) => radius === size)).map(({x, y}) => [x, y]))`
	var before float64
	p.Read(errorPx, &before)
	middle := p.At(`within("#birdseye")`)
	spread := func(side float64) []browser.Point {
		return []browser.Point{{X: middle.X + 30*side, Y: middle.Y}, {X: middle.X + 60*side, Y: middle.Y}}
	}
	p.Touch(spread(-1), spread(1))
	if before < 5 {
		t.Fatalf("the marks are %g px apart", before)
	}
	p.Expect(`Math.round(`+errorPx+`)`, math.Round(2*before))
}

func followingAnActor(_ *testing.T, p *browser.Page) {
	expectFollowing := func() {
		p.Expect(`textIn("#followed")`, followedCar)
		p.Expect(`textIn("#followed-plot .bar")`, "Error at 1 s of car 5 m gswam3.00 constant velocity0.25")
		p.Expect(`[textsOn("#picture")[0].slice(0, 5), textsOn("#birdseye").slice(1)]`, []any{"car 5", []string{"3.00 m at 1 s", "car 5"}})
		p.Expect(`location.hash.endsWith("&actor=5")`, true)
	}
	stop := func() {
		p.Click(`within("#birdseye", 0.1, 0.1)`)
		p.Expect(`[$$("#followed-plot").length, textsOn("#birdseye").slice(1), location.hash.includes("actor=")]`, []any{0, []string{"car 5"}, false})
	}
	p.Expect(shownFrame, 120)
	for _, place := range []string{
		`within("#picture", 0.1)`, `written("#birdseye", "car 5")`, `pointIn($("#birdseye"), () => [` + carMark + `.x, ` + carMark + `.y])`, `within("#worst-paths a")`,
	} {
		p.Click(place)
		expectFollowing()
		stop()
	}
	p.Click(`within("#picture", 0.1)`)
	expectFollowing()
	p.Click(plotPoint("#followed-plot", 25, 40, 0.5))
	p.Expect(`[`+shownFrame+`, textIn("#followed").endsWith("error 0.50 m at 1 s")]`, []any{125, true})
}

func idsEndWithTheirEpoch(p *browser.Page) {
	p.Expect(`textIn("#followed")`, "10.0 m/s · 20 m away · this frame's prediction was not scored")
	p.Press("ArrowRight")
	p.Expect(`textIn("#followed")`, "Not in this frame. It is in frames 100 to 109.")
}

func pointingGivesValues(_ *testing.T, p *browser.Page) {
	p.Expect(`[isUncovered($("#play")), scrollY, document.documentElement.scrollWidth <= screen.width]`, []any{true, 0, true})
	for view, value := range map[string]string{"error": "30.0 levels", "depth": "7.9 m"} {
		p.Go("#frame=120&view=" + view)
		p.Expect(`textIn("#left-tag").toLowerCase()`, view)
		p.Click(`within("#picture", 0.9)`)
		p.Expect(`textIn("#probe")`, value)
	}
	p.Click(plotPoint(".plot", 7, 40, 0.8))
	p.Expect(`[`+shownFrame+`, textIn(".plot b")]`, []any{107, "11.0"})
}

func namesAreWhole(_ *testing.T, p *browser.Page) {
	const actors = 15
	for _, canvas := range []string{"#picture", "#birdseye"} {
		p.Expect(fmt.Sprintf(`textsOn(%q).filter((text) => !text.endsWith(" m")).length`, canvas), actors)
		p.Expect(fmt.Sprintf(`spoiltTexts(%q)`, canvas), []string{})
	}
	p.Expect(`$$("#viewer .caption > :not([hidden])").every((tag) => tag.getBoundingClientRect().bottom <= rectOf("#picture").top)`, true)
	p.Click(`written("#picture", textsOn("#picture").find((text) => text.includes("201")))`)
	p.Expect(`[textsOn("#picture")[0].startsWith("motorcycle 201"), spoiltTexts("#picture").length]`, []any{true, 0})
}

func camerasLieAround(_ *testing.T, p *browser.Page) {
	// The side of the map's middle on which each picture lies: to the right, and down.
	p.Expect(`Object.fromEntries($$("#rig button").map((camera) => {
		const [own, map] = [camera.getBoundingClientRect(), rectOf("#birdseye")];
		const side = (a, b) => Math.sign(Math.round((own[a] + own[b] - map[a] - map[b]) / 20));
		return [camera.innerText, [side("left", "right"), side("top", "bottom")]];
	}).sort())`, map[string][2]int{"front": {0, -1}, "front_left": {-1, -1}, "front_right": {1, -1}, "left": {-1, 1}, "right": {1, 1}, "back": {0, 1}})
	p.Click(`button("front_right")`)
	p.Expect(`[colourOn("#picture", 0.4, 0.1), colourOn("#picture", 0.6, 0.1), location.hash.endsWith("&sensor=front_right")]`, []any{grey(200), grey(60), true})
	// This camera looks 45 degrees to the right, and the car is 8.5 to the right.
	p.Click(`within("#picture", (48 - 40 * Math.tan(36.5 * Math.PI / 180)) / 96, 0.55)`)
	p.Expect(`textIn("#followed")`, followedCar)
	p.Go("#frame=121&sensor=right")
	p.Expect(`[textIn("#left-tag"), textIn(".blind")]`, []string{"right · This camera gave no image for this frame", "right"})
	p.Go("#frame=122")
	p.Expect(`[textIn("#left-tag"), textIn(".blind"), colourOn("#picture", 0.6, 0.1)]`, []any{"This camera gave no image for this frame", "front", grey(0)})
}

func oneFrame(p *browser.Page) {
	p.Expect(shownFrame, 100)
	p.Click(`button("Route")`)
	for i, key := range "1234" {
		p.Press(string(key))
		p.Expect(fmt.Sprintf(`$("#view").children[%d].ariaPressed`, i), "true")
	}
}

func TestAnHour(t *testing.T) {
	built := build(hourFrames)
	path := write(t, built)
	if info, err := os.Stat(path); err != nil || info.Size() > 20e6 || built.scenes.stride == 1 {
		t.Errorf("the page of tiny pictures is too large, or has every scene: %v, %v", info, err)
	}
	p := browser.Start(t).Open(t, path, browser.Laptop)
	p.Expect(`Math.abs(`+shownFrame+` - 18100) < 100 && $("#picture-notice").hidden`, true)

	// Among thirty frames to a pixel, a click finds the peak, which has its own picture and paths.
	p.Click(plotPoint(".plot:last-child", 19990, hourFrames, 0.05))
	p.Expect(`[textIn("#position"), $("#picture-notice").hidden, $("#scene-notice").hidden]`, []any{"frame 20111 · 33:21", true, true})
	p.Click(`within("#worst-psnr a:nth-child(2)")`)
	p.Expect(`[`+shownFrame+`, colourOn("#picture", 0.4, 0.1)]`, []any{30101, grey(150)})

	pictured := 100 + 50*built.album.stride
	p.Go(fmt.Sprintf("#frame=%d", pictured+3))
	p.Expect(`[`+shownFrame+`, textIn("#picture-notice")]`, []any{pictured + 3, fmt.Sprintf("Frame %d has no pictures. This is frame %d, 0.3 s earlier.", pictured+3, pictured)})
	p.Click(`within("#picture-notice button")`)
	p.Expect(`[`+shownFrame+`, $("#picture-notice").hidden]`, []any{pictured, true})
}

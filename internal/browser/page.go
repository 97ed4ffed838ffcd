package browser

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// Screen is the size of a window's content, in CSS pixels.
type Screen struct {
	Width, Height int
	Touch         bool
}

// What is left of two common screens within the browser's own bars.
var (
	Laptop = Screen{1366, 640, false}
	Phone  = Screen{360, 640, true}
)

// probes gives a test's expressions their helpers.
//
//go:embed probes.js
var probes string

// Page is an open tab.
type Page struct {
	t       *testing.T
	browser *Browser
	session string
	touch   bool
}

// Point is a place in the window.
type Point struct{ X, Y float64 }

// Open shows a file, whose path may end with a fragment, until the test ends. An error in its scripts fails the test.
func (b *Browser) Open(t *testing.T, path string, screen Screen) *Page {
	t.Helper()
	var ids struct{ TargetID, SessionID string }
	b.call(t, "", "Target.createTarget", object{"url": "about:blank"}, &ids)
	b.call(t, "", "Target.attachToTarget", object{"targetId": ids.TargetID, "flatten": true}, &ids)
	p := &Page{t, b, ids.SessionID, screen.Touch}
	p.do("Emulation.setDeviceMetricsOverride", object{
		"width": screen.Width, "height": screen.Height, "screenWidth": screen.Width, "screenHeight": screen.Height, "deviceScaleFactor": 1, "mobile": screen.Touch,
	})
	p.do("Emulation.setTouchEmulationEnabled", object{"enabled": screen.Touch})
	p.do("Page.enable", nil)
	p.do("Page.addScriptToEvaluateOnNewDocument", object{"source": probes})
	p.do("Page.navigate", object{"url": "file://" + path})
	p.Expect(`location.protocol + document.readyState`, "file:complete")
	t.Cleanup(func() {
		if failures := p.value("failures"); failures != "[]" {
			t.Errorf("the page's scripts failed: %s", failures)
		}
		b.call(t, "", "Target.closeTarget", object{"targetId": ids.TargetID}, nil)
	})
	return p
}

func (p *Page) do(method string, params object) {
	p.t.Helper()
	p.browser.call(p.t, p.session, method, params, nil)
}

// value returns the JSON of a JavaScript expression, or the text of its exception.
func (p *Page) value(expression string) string {
	p.t.Helper()
	var reply struct {
		Result struct{ Value, Description string }
	}
	wrapped := "(async () => JSON.stringify(await (" + expression + ") ?? null))()"
	p.browser.call(p.t, p.session, "Runtime.evaluate", object{"expression": wrapped, "awaitPromise": true}, &reply)
	return reply.Result.Value + reply.Result.Description
}

// await evaluates an expression until its value is accepted.
func (p *Page) await(expression, wanted string, accept func(value string) bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience / 3); ; time.Sleep(15 * time.Millisecond) {
		value := p.value(expression)
		if accept(value) {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s\nis   %s\nwant %s", expression, value, wanted)
		}
	}
}

// Read waits for an expression to have a value that fits result, and stores it there.
func (p *Page) Read(expression string, result any) {
	p.t.Helper()
	p.await(expression, fmt.Sprintf("a %T", result), func(value string) bool { return value != "null" && json.Unmarshal([]byte(value), result) == nil })
}

// Expect waits for an expression to have a value.
func (p *Page) Expect(expression string, want any) {
	p.t.Helper()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	check(p.t, encoder.Encode(want))
	p.await(expression, text.String(), func(value string) bool { return value+"\n" == text.String() })
}

// Go sets the address's fragment.
func (p *Page) Go(fragment string) { p.value(fmt.Sprintf("location.hash = %q", fragment)) }

// At returns the point that an expression gives, such as a call of within, button or written in probes.js.
func (p *Page) At(expression string) (point Point) {
	p.t.Helper()
	p.Read(expression, &point)
	return point
}

// Click clicks, or on a touch screen taps, the point that an expression gives.
func (p *Page) Click(expression string) {
	p.t.Helper()
	p.Drag(p.At(expression))
}

// Hover moves the mouse to the point that an expression gives.
func (p *Page) Hover(expression string) {
	p.t.Helper()
	p.mouse("mouseMoved", p.At(expression), object{})
}

// Wheel turns the mouse's wheel at a point. A negative amount is away from the user.
func (p *Page) Wheel(at Point, amount float64) {
	p.mouse("mouseWheel", at, object{"deltaX": 0, "deltaY": amount})
}

func (p *Page) mouse(kind string, at Point, params object) {
	params["type"], params["x"], params["y"] = kind, at.X, at.Y
	p.do("Input.dispatchMouseEvent", params)
}

// Drag presses at the first point, and lets go at the last.
func (p *Page) Drag(path ...Point) {
	if p.touch {
		p.Touch(path)
		return
	}
	held := func() object { return object{"button": "left", "clickCount": 1} }
	p.mouse("mousePressed", path[0], held())
	for _, point := range path[1:] {
		p.mouse("mouseMoved", point, held())
	}
	p.mouse("mouseReleased", path[len(path)-1], held())
}

// Touch moves one finger along each of some paths of equal length.
func (p *Page) Touch(paths ...[]Point) {
	kind := "touchStart"
	for step := range paths[0] {
		var fingers []object
		for id, path := range paths {
			fingers = append(fingers, object{"id": id, "x": path[step].X, "y": path[step].Y})
		}
		p.do("Input.dispatchTouchEvent", object{"type": kind, "touchPoints": fingers})
		kind = "touchMove"
	}
	p.do("Input.dispatchTouchEvent", object{"type": "touchEnd", "touchPoints": []object{}})
}

// Press presses a key, named as KeyboardEvent.key names it.
func (p *Page) Press(key string) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		p.do("Input.dispatchKeyEvent", object{"type": kind, "key": key})
	}
}

package report

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
)

// gallery shows moments of one kind, the worst first.
type gallery struct {
	ID, Title, Note string
	Cards           []*card
	// worse is the sign of a change for the worse.
	worse float64
}

// card is a moment, as a link into its report.
type card struct {
	Moment
	Drive, Caption string
	// Page is the address of the report, and empty within it.
	Page    string
	Picture template.URL
}

// galleries returns one for each kind of moment, though it be empty.
func (w Worst) galleries(drive, page string) []gallery {
	cards := func(moments []Moment, caption func(Moment) string) (made []*card) {
		for _, m := range moments {
			made = append(made, &card{Moment: m, Drive: drive, Page: page, Caption: caption(m)})
		}
		return made
	}
	return []gallery{
		{
			"worst-invalid", "Longest invalid stretches", "nothing in them may be planned on",
			cards(w.Invalid, func(m Moment) string { return fmt.Sprintf("%.1f s · %s", m.Value, strings.Join(m.Faults, ", ")) }), +1,
		},
		{
			"worst-paths", "Worst paths", "by one body's error at 1 s, at the frame that made the prediction",
			cards(w.Paths, func(m Moment) string { return fmt.Sprintf("%.2f m · %s", m.Value, m.body()) }), +1,
		},
		{
			"worst-psnr", "Worst frames", "by PSNR at the predicted camera and the nearest horizon",
			cards(w.PSNR, func(m Moment) string { return fmt.Sprintf("%.1f dB", m.Value) }), -1,
		},
	}
}

func (m Moment) body() string {
	if m.Actor == nil || *m.Actor == egoID {
		return m.Class
	}
	return fmt.Sprintf("%s %d", m.Class, *m.Actor)
}

func allCards(galleries []gallery) (cards []*card) {
	for _, g := range galleries {
		cards = append(cards, g.Cards...)
	}
	return cards
}

const jpegURL = "data:image/jpeg;base64,"

func dataURL(jpeg []byte) template.URL {
	if jpeg == nil {
		return ""
	}
	return template.URL(jpegURL + base64.StdEncoding.EncodeToString(jpeg))
}

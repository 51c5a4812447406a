package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"slices"

	"github.com/purlin-dev/purlin/composer/claim"
)

// The layout, in pixels. Each rollout has a panel with a time axis of its own, and each node a row across the panels.
const (
	pictureWidth = 820
	labelWidth   = 130
	panelGap     = 24
	titleHeight  = 24
	rowHeight    = 20
	barHeight    = 17
	axisHeight   = 20
	letterWidth  = 7
)

// The picture has no background, so this grey is one that can be read on white and on black. Bars have white text.
const textColor = "#757e89"

var phaseColors = map[claim.Phase]string{claim.Waiting: "#666f7a", claim.Held: "#b35900", claim.Progressing: "#1f6feb", claim.Ready: "#238636"}

const otherPhaseColor = "#cf222e"

// draw returns a timeline of the rollouts, as SVG. Its metadata holds them as JSON, so it can be drawn again with no cluster.
func draw(rollouts []rollout) ([]byte, error) {
	observed, err := json.Marshal(rollouts) // It escapes all that XML needs to have escaped.
	if err != nil {
		return nil, err
	}
	var rows []string
	for _, r := range rollouts {
		for _, n := range r.Nodes {
			if !slices.Contains(rows, n.ID) {
				rows = append(rows, n.ID)
			}
		}
	}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="%s">`+"\n",
		pictureWidth, rowTop(len(rows))+axisHeight, textColor)
	fmt.Fprintf(&svg, "<title>The phase of each node of a claim, over time</title>\n<metadata>%s</metadata>\n", observed)
	for i, id := range rows {
		text(&svg, 0, rowTop(i), `font-size="13"`, id)
	}
	step := float64(pictureWidth-labelWidth+panelGap) / float64(len(rollouts))
	for i, r := range rollouts {
		panel{r, labelWidth + float64(i)*step, step - panelGap}.draw(&svg, rows)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes(), nil
}

func rowTop(row int) int { return titleHeight + row*rowHeight }

// text writes one line, centred on the height of a bar.
func text(svg *bytes.Buffer, x float64, top int, attributes, words string) {
	const baseline = 13
	fmt.Fprintf(svg, `<text x="%.1f" y="%d" %s>%s</text>`+"\n", x, top+baseline, attributes, html.EscapeString(words))
}

type panel struct {
	rollout
	left, width float64
}

func (p panel) x(seconds float64) float64 { return p.left + p.width*seconds/p.duration() }

// duration goes on past the end, to leave room for the bar of the node that became Ready last.
func (p panel) duration() float64 { return p.Seconds * 1.2 }

func (p panel) draw(svg *bytes.Buffer, rows []string) {
	text(svg, p.left, 0, `font-size="14" font-weight="bold"`, p.Title)
	for _, n := range p.Nodes {
		for i, ph := range n.Phases {
			end := p.duration()
			if i+1 < len(n.Phases) {
				end = n.Phases[i+1].From
			}
			bar(svg, p.x(ph.From), p.x(end), rowTop(slices.Index(rows, n.ID)), ph.Name)
		}
	}
	const mostTicks = 5
	tick := 5.0
	for p.Seconds/tick > mostTicks {
		tick *= 2
	}
	for seconds := 0.0; seconds <= p.Seconds; seconds += tick {
		top := rowTop(len(rows))
		fmt.Fprintf(svg, `<rect x="%.1f" y="%d" width="1" height="4"/>`+"\n", p.x(seconds), top)
		text(svg, p.x(seconds), top+4, `text-anchor="middle"`, fmt.Sprintf("%.0f s", seconds))
	}
}

// bar draws one phase, with its name if that fits.
func bar(svg *bytes.Buffer, left, right float64, top int, name claim.Phase) {
	const margin = 4
	fmt.Fprintf(svg, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n",
		left, top, right-left, barHeight, cmp.Or(phaseColors[name], otherPhaseColor))
	if right-left >= float64(margin+letterWidth*len(name)) {
		text(svg, left+margin, top, `fill="#fff"`, string(name))
	}
}

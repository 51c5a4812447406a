package screen_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/cli/screen"
	"github.com/purlin-dev/purlin/internal/cluster"
)

func node(id string, needs ...string) cluster.Node {
	return cluster.Node{NodeStatus: claim.NodeStatus{ID: id, Phase: claim.Ready, Needs: needs}}
}

func TestEveryViewFitsTheTerminal(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat("größe fits ", 30))
	db := node("infra.db", "infra.net")
	db.Phase, db.InTheWay, db.Message, db.OverriddenUntil, db.Cause = claim.AwaitingApproval, true, long+"!", "2026-01-01T00:00:00Z", []string{long}
	r := &cluster.Report{Name: "shop", Namespace: "team-a", Phase: claim.Failed, Message: long, Nodes: []cluster.Node{node("infra.net"), db, node("app", "infra.db")}}
	wide := &cluster.Report{Name: strings.Repeat("n", 30), Namespace: "team-a", Phase: claim.Ready, Message: long}

	for name, view := range map[string]func(screen.Screen) string{
		"a claim":     func(s screen.Screen) string { return s.Claim(r) },
		"a list":      func(s screen.Screen) string { return s.Claims([]*cluster.Report{r}, true) },
		"a wide list": func(s screen.Screen) string { return s.Claims([]*cluster.Report{wide}, true) },
		"a change":    func(s screen.Screen) string { return s.Change(&cluster.Change{Summary: long, Unreadable: long}) },
		"some findings": func(s screen.Screen) string {
			return s.Findings([]cluster.Finding{{Check: "API", Message: long, Fix: long}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			plain, coloured := view(screen.Screen{Width: 80}), view(screen.Screen{Width: 80, Colour: true})
			for line := range strings.SplitSeq(plain, "\n") {
				g.Expect(utf8.RuneCountInString(line)).To(BeNumerically("<=", 80), line)
			}
			g.Expect(strings.Count(plain, "größe")).To(Equal(strings.Count(view(screen.Screen{}), "größe")), "wrapping loses no word")
			g.Expect(coloured).NotTo(Equal(plain))
			g.Expect(regexp.MustCompile("\x1b\\[\\d*m").ReplaceAllString(coloured, "")).To(Equal(plain), "colour moves nothing")
		})
	}
}

func TestTheTreeShowsEachNodeOnceAndLosesNoEdge(t *testing.T) {
	r := &cluster.Report{Name: "shop", Namespace: "a", Phase: claim.Ready, Message: "ready", Nodes: []cluster.Node{
		node("assets"), node("net"), node("db", "net"), node("cache", "net"), node("app", "assets", "cache", "db", "net"), node("mail", "db"),
	}}
	NewWithT(t).Expect(screen.Screen{}.Claim(r)).To(HaveSuffix(`
assets      Ready
net         Ready
├─ db       Ready
│  └─ mail  Ready
└─ cache    Ready
   └─ app   Ready  also needs assets, db
`))
}

func TestALongChainStaysOnTheScreen(t *testing.T) {
	g := NewWithT(t)
	r := &cluster.Report{}
	for i := range 100 {
		r.Nodes = append(r.Nodes, node(fmt.Sprint("n", i), fmt.Sprint("n", i-1)))
	}
	text := screen.Screen{}.Claim(r)
	g.Expect(strings.Count(text, "Ready")).To(Equal(100))
	g.Expect(text).NotTo(MatchRegexp(`.{81}`))
}

func TestACommandCanBePasted(t *testing.T) {
	s := screen.Screen{Program: "kubectl purlin", Flags: []string{"--context", "bob's prod"}}
	NewWithT(t).Expect(s.Command("purlin", "status", "shop")).To(Equal(`kubectl purlin status shop --context 'bob'\''s prod'`))
}

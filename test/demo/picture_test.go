package main

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/claim"
)

var update = flag.Bool("update", false, "draw docs/rollout.svg again, from the rollouts that it holds")

func TestThePictureInTheReadmeIsDrawnFromWhatWasObserved(t *testing.T) {
	const path = "../../docs/rollout.svg"
	g := NewWithT(t)
	rollouts := observedIn(g, path)
	expectMigrationFirst(g, rollouts)

	svg, err := draw(rollouts)
	g.Expect(err).NotTo(HaveOccurred())
	if *update {
		g.Expect(os.WriteFile(path, svg, 0o600)).To(Succeed())
	}
	g.Expect(os.ReadFile(path)).To(Equal(svg), "run this test with -update")
}

func observedIn(g Gomega, path string) (rollouts []rollout) {
	text, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	var svg struct {
		Metadata []byte `xml:"metadata"`
	}
	g.Expect(xml.Unmarshal(text, &svg)).To(Succeed())
	g.Expect(json.Unmarshal(svg.Metadata, &rollouts)).To(Succeed())
	return rollouts
}

// expectMigrationFirst checks what the README says of its picture: the app stays back until the migration is Ready.
func expectMigrationFirst(g Gomega, rollouts []rollout) {
	g.Expect(rollouts).To(HaveLen(2))
	for i, before := range []claim.Phase{claim.Waiting, claim.Held} {
		phases := map[string][]phase{}
		for _, n := range rollouts[i].Nodes {
			phases[n.ID] = n.Phases
		}
		app, migration := phases["app"], phases["jobs.migrate"]
		waited := slices.IndexFunc(app, func(p phase) bool { return p.Name == before })
		passed := slices.IndexFunc(migration, func(p phase) bool { return p.Name == claim.Ready })
		g.Expect([]int{waited, passed}).NotTo(ContainElement(-1), "%v", rollouts[i])
		g.Expect(app[len(app)-1].Name).To(Equal(claim.Ready))
		g.Expect(app[waited+1].From).To(BeNumerically(">=", migration[passed].From))
	}
}

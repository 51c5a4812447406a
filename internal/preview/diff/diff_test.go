package diff_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/internal/preview/diff"
)

// specs holds the spec of each claim, by name.
type specs map[string]string

func read(g Gomega, claims specs) []claimfile.Claim {
	c, err := catalog.Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	return readWith(g, c, claims)
}

func readWith(g Gomega, c *catalog.Catalog, claims specs) []claimfile.Claim {
	if len(claims) == 0 {
		return nil
	}
	var text string
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		text += "---\n{apiVersion: platform.purlin.dev/v1alpha1, kind: AppWithInfra, metadata: {name: " + name + "}, spec: {" + claims[name] + "}}\n"
	}
	result, err := claimfile.Reader{Catalog: c, Stdin: strings.NewReader(text)}.Read("-")
	g.Expect(err).NotTo(HaveOccurred())
	return result.Claims
}

// outline returns a line for each node: its claim, its id, its change and its effects.
func outline(r diff.Report) []string {
	lines := []string{}
	for _, c := range r.Claims {
		if c.Change == diff.Invalid {
			lines = append(lines, c.Name+" invalid: "+strings.Join(c.Problems, "; "))
		}
		for _, n := range c.Nodes {
			line := c.Name + " " + n.ID + " " + string(n.Change)
			for _, e := range n.Effects {
				if line += " " + string(e.Kind); len(e.If) > 0 || e.Provided != "" {
					line += "?" + strings.Join(e.If, ",")
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func TestEffects(t *testing.T) {
	const (
		user     = `app: {image: "a:1", env: {B: $(infra.b.name)}}, `
		referrer = user + `infra: {b: {ref: {claim: owner, key: b}}}`
		database = `db: {postgres: {}, inputs: {subnetIds: $(infra.net.subnetIds)}}`
	)
	offloaded := func(policy, regions string) specs {
		return specs{"a": `offloading: {deletionPolicy: ` + policy + `, clusterSelector: {matchExpressions: [{key: region, operator: In, values: [` + regions + `]}]}}`}
	}
	cases := map[string]struct {
		before, after specs
		want          []string
	}{
		"a default that is spelt out is no change": {
			specs{"a": `infra: {b: {bucket: {}}}`}, specs{"a": `infra: {b: {bucket: {versioning: false}}}`}, []string{},
		},
		"scaling restarts nothing": {
			specs{"a": `app: {image: "a:1"}`}, specs{"a": `app: {image: "a:1", replicas: 3}`}, []string{"a app changed"},
		},
		"scaling to nothing stops the pods, whatever else changes": {
			specs{"a": `app: {image: "a:1"}`}, specs{"a": `app: {image: "a:2", replicas: 0}`}, []string{"a app changed stop"},
		},
		"a removed workload stops, if it had pods": {
			specs{"a": `app: {image: a, autoscaling: {max: 2}, resources: {requests: {cpu: 1}}}, workers: {w: {replicas: 0}}`}, specs{"a": ``},
			[]string{"a workers.w removed", "a app removed stop"},
		},
		"a canary that ends stops nothing": {
			specs{"a": `app: {image: "a:1"}`}, specs{"a": `app: {image: "a:2", rollout: {canary: [{percent: 50}]}}`}, []string{"a app changed restart"},
		},
		"a restart under Recreate is downtime": {
			specs{"a": `app: {image: "a:1"}`}, specs{"a": `app: {image: "a:2", rollout: {strategy: Recreate}}`}, []string{"a app changed downtime"},
		},
		"scaling under Recreate is none": {
			specs{"a": `app: {image: a, rollout: {strategy: Recreate}}`}, specs{"a": `app: {image: a, replicas: 2, rollout: {strategy: Recreate}}`}, []string{"a app changed"},
		},
		"the last role goes, and no data with it": {
			specs{"a": `app: {image: a, access: {b: read}}, infra: {b: {bucket: {}}}`}, specs{"a": `app: {image: a}, infra: {b: {bucket: {}}}`},
			[]string{"a app changed restart", "a identity removed apply"},
		},
		"escaping a password restarts": {
			specs{"a": `app: {image: "a:1", env: {P: $(infra.db.password)}}, infra: {db: {postgres: {subnetIds: [a, b]}}}`},
			specs{"a": `app: {image: "a:1", env: {P: $(infra.db.password|urlencode)}}, infra: {db: {postgres: {subnetIds: [a, b]}}}`},
			[]string{"a app changed restart"},
		},
		"a new image migrates first, and a Once job stays done": {
			specs{"a": `app: {image: "a:1"}, jobs: {m: {when: BeforeRollout}, seed: {when: Once}}`},
			specs{"a": `app: {image: "a:2"}, jobs: {m: {when: BeforeRollout}, seed: {when: Once}}`},
			[]string{"a jobs.m changed run", "a app changed restart", "a jobs.seed changed"},
		},
		"an apply may restart its users, and reruns no migration": {
			specs{"a": user + `jobs: {m: {when: BeforeRollout}}, infra: {b: {bucket: {}}}`},
			specs{"a": user + `jobs: {m: {when: BeforeRollout}}, infra: {b: {bucket: {versioning: true}}}`},
			[]string{"a infra.b changed apply", "a app affected restart?infra.b"},
		},
		"an output may lead to another apply, and to an approval": {
			specs{"a": `infra: {net: {module: {source: modules, path: net, outputs: {subnetIds: {}}}}, ` + database + `}`},
			specs{"a": `infra: {net: {module: {source: modules, path: net, outputs: {subnetIds: {}}, variables: {zones: 3}}}, ` + database + `}`},
			[]string{"a infra.net changed apply", "a infra.db affected approve?infra.net apply?infra.net"},
		},
		"a manual entry asks": {
			specs{"a": `infra: {b: {bucket: {}, approval: Manual}}`}, specs{"a": `infra: {b: {bucket: {versioning: true}, approval: Manual}}`},
			[]string{"a infra.b changed approve apply"},
		},
		"turning on Delete destroys nothing": {
			specs{"a": `infra: {b: {bucket: {}}}`}, specs{"a": `infra: {b: {bucket: {}, deletionPolicy: Delete}}`}, []string{"a infra.b changed apply"},
		},
		"a changed type is refused, and holds what needs it": {
			specs{"a": user + `infra: {b: {bucket: {}, deletionPolicy: Delete}}`},
			specs{"a": strings.Replace(user, "a:1", "a:2", 1) + `infra: {b: {queue: {}, deletionPolicy: Delete}}`},
			[]string{"a infra.b changed refuse", "a app changed hold"},
		},
		"a renamed key destroys nothing": {
			specs{"a": `infra: {b: {bucket: {}, deletionPolicy: Delete}}`}, specs{"a": `infra: {c: {bucket: {}, deletionPolicy: Delete}}`},
			[]string{"a infra.c added refuse", "a infra.b removed hold"},
		},
		"movedFrom applies nothing": {
			specs{"a": `infra: {b: {bucket: {}}}`}, specs{"a": `infra: {c: {bucket: {}, movedFrom: b}}`}, []string{"a infra.c changed"},
		},
		"a suspended entry exists, and holds its change": {
			specs{"a": `infra: {b: {bucket: {}, suspend: true}, q: {queue: {}, suspend: true, deletionPolicy: Delete}}`},
			specs{"a": `infra: {b: {bucket: {versioning: true}, suspend: true}}`},
			[]string{"a infra.b changed hold", "a infra.q removed destroy"},
		},
		"a destroy that has to wait is still a destroy": {
			specs{"a": `app: {image: "a:1", dependsOn: [infra.b, infra.net]}, infra: {b: {bucket: {}, deletionPolicy: Delete}, net: {network: {cidr: 10.0.0.0/16}}}`},
			specs{"a": `app: {image: "a:1", dependsOn: [infra.net]}, infra: {net: {network: {cidr: 10.1.0.0/16}}}`},
			[]string{"a infra.net changed refuse", "a app changed hold", "a infra.b removed hold destroy"},
		},
		"a removed claim goes by each entry's policy": {
			specs{"a": user + `infra: {b: {bucket: {}}, q: {queue: {}, deletionPolicy: Delete}}`}, nil,
			[]string{"a app removed stop", "a infra.q removed destroy", "a infra.b removed retain"},
		},
		"removed manifests are pruned, unless they say not": {
			specs{"a": `manifests: {r: {sourceRef: {name: s}}, x: {sourceRef: {name: s}, deletionPolicy: Delete}, z: {sourceRef: {name: s}, prune: false}}`}, nil,
			[]string{"a manifests.z removed", "a manifests.x removed destroy", "a manifests.r removed retain"},
		},
		"an owner's change reaches the claims that refer to it": {
			specs{"a": referrer, "owner": `infra: {b: {bucket: {}, shareWith: [a]}}`},
			specs{"a": referrer, "owner": `infra: {b: {bucket: {versioning: true}, shareWith: [a]}}`},
			[]string{"a app affected restart?infra.b", "owner infra.b changed apply"},
		},
		"an owner that stops sharing breaks a claim that refers to it": {
			specs{"a": referrer, "owner": `infra: {b: {bucket: {}, shareWith: [a]}}`}, specs{"a": referrer, "owner": `infra: {b: {bucket: {}}}`},
			[]string{"a infra.b affected refuse", "owner infra.b changed"},
		},
		"an owner that is removed strands a claim that refers to it": {
			specs{"a": referrer, "owner": `infra: {b: {bucket: {}, shareWith: [a], deletionPolicy: Delete}}`}, specs{"a": referrer},
			[]string{"a infra.b affected hold", "owner infra.b removed hold destroy"},
		},
		"an owner on neither side is taken to be there": {
			specs{"a": referrer, "b": referrer}, specs{"a": strings.Replace(referrer, "a:1", "a:2", 1), "b": referrer}, []string{"a app changed restart"},
		},
		"a name that another claim has is refused": {
			specs{"a-b": `app: {image: a}`}, specs{"a-b": `app: {image: a}`, "a": `workers: {b: {image: a}}`}, []string{"a workers.b added refuse"},
		},
		"leaving every cluster deletes its volumes": {
			offloaded("Delete", "eu"), offloaded("Delete", "us"), []string{"a offloading changed destroy"},
		},
		"under Retain, that takes an approval": {
			offloaded("Retain", "eu"), offloaded("Retain", "us"), []string{"a offloading changed approve destroy"},
		},
		"a narrower selector may leave a cluster": {
			offloaded("Retain", "eu, us"), offloaded("Retain", "eu"), []string{"a offloading changed approve? destroy?"},
		},
		"a first selector may too": {
			specs{"a": `offloading: {deletionPolicy: Delete}`}, offloaded("Delete", "eu"), []string{"a offloading changed destroy?"},
		},
		"a wider selector leaves none": {
			offloaded("Delete", "eu"), offloaded("Delete", "eu, us"), []string{"a offloading changed"},
		},
		"a namespace has one offloading": {
			specs{"a": `offloading: {}`}, specs{"a": `offloading: {}`, "b": `offloading: {}`}, []string{"b offloading added refuse"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			before, after := read(g, tc.before), read(g, tc.after)
			g.Expect(slices.Concat(before, after)).To(HaveEach(HaveField("Problems", BeEmpty())))
			report, err := diff.Compare(before, after)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(outline(report)).To(Equal(tc.want))
		})
	}
}

func TestAnInvalidClaimIsRefusedAndLosesNothing(t *testing.T) {
	g := NewWithT(t)
	report, err := diff.Compare(read(g, specs{"a": `infra: {b: {bucket: {}, deletionPolicy: Delete}}`}), read(g, specs{"a": `infra: {b: {buckit: {}}}`}))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(outline(report)).To(ConsistOf(And(HavePrefix("a invalid: "), ContainSubstring("buckit"))))
	g.Expect(report.Has(diff.Refuse)).To(BeTrue())
	g.Expect(report.Has(diff.Destroy)).To(BeFalse())
}

func TestASecretsTextIsNotShown(t *testing.T) {
	g := NewWithT(t)
	with := func(token string) specs {
		return specs{"a": `app: {image: "a:1", env: {URL: "https://` + token + `@$(infra.b.name)"}}, infra: {b: {bucket: {}}}`}
	}
	report, err := diff.Compare(read(g, with("planted-old")), read(g, with("planted-new")))
	g.Expect(err).NotTo(HaveOccurred())
	data, err := json.Marshal(report)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect([]string{report.Text(), report.Markdown(), string(data)}).To(HaveEach(And(
		ContainSubstring("data.URL"), Not(ContainSubstring("planted")), Not(MatchRegexp(`[0-9a-f]{10}`)),
	)))
}

func TestAMadeUpOutputIsNotShownAsAValue(t *testing.T) {
	with := func(variables, network string) specs {
		return specs{"a-claim-with-a-name-that-is-long-enough-to-be-cut": `infra: {
			m: {module: {source: modules, path: m, outputs: {range: {}, rangeB: {}}, variables: {` + variables + `}}}, net: {` + network + `}}`}
	}
	wired := func(text string) string { return `network: {}, inputs: {cidr: "` + text + `"}` }
	const given = `network: {cidr: 10.0.0.0/16}`
	cases := map[string]struct {
		before, after specs
		want          string
	}{
		"now wired":       {with("", given), with("", wired("$(infra.m.range)")), `from "10.0.0.0/16" to a value from infra.m: `},
		"no longer wired": {with("", wired("$(infra.m.range)")), with("", given), `from a value from infra.m to "10.0.0.0/16": `},
		"inside text":     {with("", given), with("", wired("10.$(infra.m.rangeB).0.0/16")), `to a value from infra.m: `},
		"a new output":    {with("", wired("$(infra.m.range)")), with("a: 1", wired("$(infra.m.range)")), `if an output of infra.m changes: cannot change`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			report, err := diff.Compare(read(g, tc.before), read(g, tc.after))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(strings.Join(strings.Fields(report.Text()), " ")).To(And(ContainSubstring(tc.want), Not(ContainSubstring("simulated"))))
		})
	}
}

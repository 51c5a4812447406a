package diff_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
	"github.com/purlin-dev/purlin/internal/preview/diff"
)

func compare(g Gomega, before, after string) diff.Report {
	was, now := read(g, specs{"a": before}), read(g, specs{"a": after})
	g.Expect(slices.Concat(was, now)).To(HaveEach(HaveField("Problems", BeEmpty())))
	report, err := diff.Compare(was, now)
	g.Expect(err).NotTo(HaveOccurred())
	return report
}

func TestWhatAReviewerSees(t *testing.T) {
	filler := strings.Repeat(`filler\n`, 30)
	const buckets = `infra: {a: {bucket: {}}, b: {bucket: {}}}`
	module := func(variables string) string {
		return `infra: {m: {module: {source: modules, path: m, variables: {` + variables + `}}}}`
	}
	for name, tc := range map[string]struct {
		before, after string
		shown, absent []string
	}{
		"two changes in a file, by line and under its path": {
			`app: {image: a, files: {/etc/app.conf: "debug=no\n` + filler + `admin=no\n"}}`,
			`app: {image: a, files: {/etc/app.conf: "debug=yes\n` + filler + `admin=yes\n"}}`,
			[]string{`data["/etc/app.conf"]`, "-debug=no\n", "+debug=yes\n", "-admin=no\n", "+admin=yes\n"}, []string{"file-0"},
		},
		"a file before another leaves that alone": {
			`app: {image: a, files: {/b: same}}`, `app: {image: a, files: {/a: new, /b: same}}`, []string{`+ data["/a"]: "new"`}, []string{"same", `"/b"`},
		},
		"a new worker": {
			buckets, `workers: {w: {image: "w:7", replicas: 3, port: 80, routes: {r: {host: w.example.com}}, access: {a: readWrite}}}, ` + buckets,
			[]string{`image: "w:7"`, `host: "w.example.com"`, "replicas: 3", "s3:DeleteObject", "$(infra.a.arn)"}, []string{"apiVersion"},
		},
		"a grant before others": {
			`app: {image: a, access: {b: read}}, ` + buckets, `app: {image: a, access: {a: readWrite, b: read}}, ` + buckets,
			[]string{"$(infra.a.arn)/*", "s3:PutObject"}, []string{"infra.b.arn", "->"},
		},
		"a character that reorders text": {
			`app: {image: a, env: {A: ab}, files: {/f: "a\nb"}}`, `app: {image: a, env: {A: "a\u202eb"}, files: {/f: "a\n\u202eb"}}`,
			[]string{`"ab" -> "a\u202eb"`, `+"\u202eb"`}, []string{"\u202e"},
		},
		"a variable that becomes an empty list": {module(""), module("allowed: []"), []string{"allowed: []"}, nil},
		"resources that may now go unasked": {
			module(""), strings.Replace(module(""), "path: m", "path: m, stateless: [aws_db_instance]", 1), []string{"aws_db_instance"}, nil,
		},
		"the pods of a canary": {
			`app: {image: a, replicas: 2, rollout: {canary: [{percent: 50}]}}`, `app: {image: b, replicas: 8, rollout: {canary: [{percent: 50}]}}`,
			[]string{"a-canary, at canary step 1", "replicas: 1 -> 4"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			report := compare(g, tc.before, tc.after)
			for _, text := range []string{report.Text(), report.Markdown()} {
				for _, want := range tc.shown {
					g.Expect(text).To(ContainSubstring(want))
				}
				for _, unwanted := range tc.absent {
					g.Expect(text).NotTo(ContainSubstring(unwanted))
				}
			}
		})
	}
}

func TestDowntimeIsARestartToFailOn(t *testing.T) {
	g := NewWithT(t)
	g.Expect(compare(g, `app: {image: a}`, `app: {image: b, rollout: {strategy: Recreate}}`).Has(diff.Restart)).To(BeTrue())
}

// A writer makes two claims that differ here and there. Each value is a mark: a number that no other has.
type writer struct {
	*rand.Rand
	marks int
}

// A piece is a part of the two claims.
type piece [2]string

func (w *writer) mark() piece {
	w.marks += 2
	return piece{strconv.Itoa(w.marks), strconv.Itoa(w.marks + w.IntN(4)/3)}
}

// of formats each side. The argument # is a mark.
func (w *writer) of(format string, parts ...piece) (p piece) {
	for strings.Contains(format, "#") {
		format, parts = strings.Replace(format, "#", fmt.Sprintf("%%[%d]s", len(parts)+1), 1), append(parts, w.mark())
	}
	for side := range p {
		var args []any
		for _, part := range parts {
			args = append(args, part[side])
		}
		p[side] = fmt.Sprintf(format, args...)
	}
	return p
}

// some joins a few pieces, of which one side may lack some.
func (w *writer) some(most int, separator string, next func() piece) (p piece) {
	for range w.IntN(most + 1) {
		one := next()
		if side := w.IntN(10); side < len(one) {
			one[side] = ""
		}
		for side, text := range one {
			if text != "" {
				p[side] += text + separator
			}
		}
	}
	return p
}

func (w *writer) text() piece {
	gap := []string{" ", strings.Repeat("x", 200), strings.Repeat(`line\n`, 12), `\u202e`, "```", `\t`}[w.IntN(6)]
	return w.of(`"%[1]s"`, w.some(4, gap, w.mark))
}

func (w *writer) entries(key string) piece {
	return w.some(3, ", ", func() piece { return w.of(key+": %[1]s", w.text()) })
}

func (w *writer) process() piece {
	return w.of(`image: "i:#", args: [%[1]s], env: {%[2]s}, envFrom: {secrets: [%[3]s]}`,
		w.some(3, ", ", w.text), w.entries(strings.Repeat("V", 90)+"#"), w.some(3, ", ", func() piece { return w.of("s#") }))
}

func (w *writer) pod() piece {
	return w.of(`%[1]s, files: {%[2]s}, annotations: {%[3]s}, sidecars: {%[4]s}`,
		w.process(), w.entries("/f#"), w.entries("a#"), w.some(1, ", ", func() piece { return w.of("c#: {%[1]s}", w.process()) }))
}

func (w *writer) claim() piece {
	return w.of(`app: {%[1]s, port: #, routes: {%[2]s}}, workers: {%[3]s}, jobs: {%[4]s}, manifests: {%[5]s},
		infra: {m: {module: {source: modules, path: m#, variables: {%[6]s list: [%[7]s]}}}}`,
		w.pod(),
		w.some(2, ", ", func() piece { return w.of("r#: {host: h#.example, path: /#}") }),
		w.some(2, ", ", func() piece { return w.of("w#: {%[1]s}", w.pod()) }),
		w.some(1, ", ", func() piece { return w.of("j#: {when: Once, %[1]s}", w.pod()) }),
		w.some(1, ", ", func() piece { return w.of("k#: {sourceRef: {name: s#}, substitute: {%[1]s}}", w.entries("S#")) }),
		w.entries("v#"),
		w.some(4, ", ", func() piece { return w.of("{from: #, to: %[1]s}", w.text()) }))
}

// renders returns what purlin render prints, by node and object, without the digests in names.
func renders(c claimfile.Claim) map[[2]string]string {
	all := map[[2]string]string{}
	for _, n := range c.Graph.Nodes {
		rendered := composer.Render(c.Graph, n)
		for i, o := range rendered {
			text, _ := json.Marshal(o)
			for j, other := range rendered {
				text = []byte(strings.ReplaceAll(string(text), other.Ref().Name, n.Objects[j].Ref.Name))
			}
			all[[2]string{n.ID, n.Objects[i].Ref.String()}] = string(text)
		}
	}
	return all
}

// Each mark that only one side's render of an object has must be in what is said of that node.
func TestWhateverDiffersBetweenTwoRendersIsShown(t *testing.T) {
	const seeds, firstMark = 25, 31000
	checked := 0
	for seed := range seeds {
		g, w := NewWithT(t), &writer{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), marks: firstMark}
		pair := w.claim()
		report := compare(g, pair[0], pair[1])
		was, now := renders(read(g, specs{"a": pair[0]})[0]), renders(read(g, specs{"a": pair[1]})[0])
		said := func(id string) []string {
			one := report.Claims[0]
			one.Nodes = slices.DeleteFunc(slices.Clone(one.Nodes), func(n diff.Node) bool { return n.ID != id })
			return []string{diff.Report{Claims: []diff.Claim{one}}.Text(), diff.Report{Claims: []diff.Claim{one}}.Markdown()}
		}
		for at, after := range now {
			texts := said(at[0])
			for mark := firstMark; mark <= w.marks+1; mark++ {
				if m := strconv.Itoa(mark); strings.Contains(was[at], m) != strings.Contains(after, m) {
					checked++
					g.Expect(texts).To(HaveEach(And(ContainSubstring(m), ContainSubstring(at[1]), Not(ContainSubstring("\u202e")))), "seed %d: %v", seed, at)
				}
			}
		}
		for at := range was {
			if now[at] == "" {
				g.Expect(said(at[0])).To(HaveEach(Or(ContainSubstring("- "+at[1]), ContainSubstring("- "+at[0]))), "seed %d", seed)
			}
		}
	}
	NewWithT(t).Expect(checked).To(BeNumerically(">", 10*seeds))
}

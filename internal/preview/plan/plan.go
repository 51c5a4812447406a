package plan

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/purlin-dev/purlin/composer"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/composer/tfplan"
	"github.com/purlin-dev/purlin/internal/cli/spell"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Options say what to plan with.
type Options struct {
	// Program is the path or the name of OpenTofu or Terraform. If it is empty, either is looked for.
	Program string
	// Env is the program's environment, as os.Environ returns it.
	Env []string
	// Sources holds modules, by the names of the Flux sources that serve them.
	Sources map[string]fs.FS
	// Cluster, if set, makes each plan start from the node's real state, be it in
	// the cluster or in another backend. Otherwise plans start from none.
	Cluster Cluster
	// StateFiles holds paths of states to start from instead, by NODE or NAMESPACE/CLAIM/NODE.
	StateFiles map[string]string
	// SaveDir, if set, is a new or empty folder that gets each plan as JSON, without its sensitive values.
	SaveDir string
	// Progress, if set, is told of each step.
	Progress func(line string)
}

// A run is the state of one call to Run.
type run struct {
	Options
	scratch string
	// marker stands for an unknown value in filled text. No filter changes it, and no claim can guess it.
	marker  string
	secrets secrets
	graphs  []*graph.Graph
	done    map[*graph.Node]*result
}

// A result is a node's plan, and those of its outputs that will stay as they are.
type result struct {
	Node
	outputs map[string]json.RawMessage
	// plan is set if it is to be saved.
	plan *tfplan.Plan
}

// Run plans the graphs' Terraform nodes. A plan that fails is part of the report,
// and not an error.
func Run(ctx context.Context, graphs []*graph.Graph, o Options) (Report, error) {
	r := &run{Options: o, marker: rand.Text(), graphs: graphs, done: map[*graph.Node]*result{}}
	if err := cmp.Or(r.check(), r.checkSaveDir()); err != nil {
		return Report{}, err
	}
	var err error
	if r.scratch, err = os.MkdirTemp("", modules.ScratchPrefix); err != nil {
		return Report{}, fmt.Errorf("cannot make a scratch folder: %w", err)
	}
	defer os.RemoveAll(r.scratch)

	report := Report{Claims: []Claim{}}
	for _, g := range graphs {
		c := Claim{Namespace: g.Namespace, Name: g.Name, Nodes: []Node{}}
		for _, n := range terraformNodes(g) {
			c.Nodes = append(c.Nodes, r.resolve(ctx, g, n).Node)
			if ctx.Err() != nil {
				return Report{}, fmt.Errorf("cannot plan %s: %w", n.ID, context.Cause(ctx))
			}
		}
		report.Claims = append(report.Claims, c)
	}
	return report, r.save()
}

func isTerraform(n *graph.Node) bool { return n.Kind == graph.Terraform }

func terraformNodes(g *graph.Graph) []*graph.Node {
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n *graph.Node) bool { return !isTerraform(n) })
}

func fullID(g *graph.Graph, n *graph.Node) string { return g.Namespace + "/" + g.Name + "/" + n.ID }

// resolve returns a node's result, and works it out on the first call. That lets
// a claim be planned before another that it shares an entry with.
func (r *run) resolve(ctx context.Context, g *graph.Graph, n *graph.Node) *result {
	if done := r.done[n]; done != nil {
		return done
	}
	res := &result{Node: Node{ID: n.ID}, outputs: map[string]json.RawMessage{}}
	r.done[n] = res // Claims that refer to each other in a circle find no outputs here, and so end.

	var err error
	switch {
	case isTerraform(n):
		res.Type, res.Observed, res.State = n.Protection.Type, n.State.Observed, State{From: fromNone, Empty: true}
		err = r.plan(ctx, g, n, res)
	case n.Kind == graph.Empty:
		res.keepConstants(n)
	case n.Shared.Namespace != "":
		err = r.exportedOutputs(ctx, g, n.Shared, res)
	case n.Kind == graph.SharedEntry:
		err = r.sharedOutputs(ctx, g, n.Shared, res)
	}
	if err != nil {
		res.Outcome, res.Problems = Failed, append(res.Problems, r.secrets.message(err.Error()))
	}
	if isTerraform(n) {
		r.progress(g, n, res.summary())
	}
	return res
}

func (r *run) progress(g *graph.Graph, n *graph.Node, step string) {
	if r.Progress != nil {
		r.Progress(g.Namespace + "/" + g.Name + " " + n.ID + ": " + step)
	}
}

// A job is a Terraform object with its references filled in.
type job struct {
	spec resource.Object
	vars map[string]any
	// sensitive lists the variables that come from a Secret.
	sensitive []string
}

// fill binds a node to the outputs of those that it needs, with the marker for each that is unknown.
func (r *run) fill(ctx context.Context, g *graph.Graph, n *graph.Node, res *result) (job, error) {
	var unreadable error
	output := func(id, name string) json.RawMessage {
		from := g.Node(id)
		if from == nil {
			return nil
		}
		need := r.resolve(ctx, g, from)
		if v, ok := need.outputs[name]; ok {
			return v
		}
		if from.Kind.IsShared() && need.Outcome == Failed {
			unreadable = fmt.Errorf("cannot use %s: %s", id, need.Problems[0])
		}
		res.Unknown = append(res.Unknown, id+"."+name)
		return json.RawMessage(`"` + r.marker + `"`)
	}
	j := job{vars: map[string]any{}}
	for _, o := range n.Objects {
		manifest, data, err := composer.Fill(o, output)
		if err != nil {
			return job{}, err
		}
		if o.Role == graph.Main {
			j.spec = manifest.Map("spec")
		}
		for _, v := range manifest.List("spec", "vars") {
			j.vars[v.Text("name")] = v["value"]
		}
		for name, text := range data {
			j.vars[name], j.sensitive = text, append(j.sensitive, name)
			r.secrets.Add(text)
		}
	}
	slices.Sort(res.Unknown)
	res.Unknown = slices.Compact(res.Unknown)
	return j, unreadable
}

// plan fills in the result of a Terraform node.
func (r *run) plan(ctx context.Context, g *graph.Graph, n *graph.Node, res *result) error {
	j, err := r.fill(ctx, g, n, res)
	if err != nil {
		return err
	}
	if len(j.spec.List("fileMappings")) > 0 && r.Cluster == nil {
		res.Outcome, res.Notes = Deferred, []string{"its module reads files from Secrets, which needs --state live"}
		return nil
	}
	dir, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return fmt.Errorf("cannot make a scratch folder: %w", err)
	}
	defer os.RemoveAll(dir)

	r.progress(g, n, "planning")
	st, err := r.readState(ctx, dir, g, n, j, &res.State)
	if err != nil {
		return err
	}
	r.secrets.addState(st, n.Outputs)
	w, err := r.prepare(ctx, dir, g.Namespace, j, st)
	if err != nil {
		return err
	}
	res.Problems = w.module.checkOutputs(n)
	if res.Observed {
		res.keep(n, st, nil) // Nothing is applied, so its outputs stay whatever the plan says.
	}

	p, err := w.plan(ctx)
	if waiting := waitsForUnknown(err); waiting != "" && len(res.Unknown) > 0 {
		res.Outcome, res.Notes = Deferred, []string{r.secrets.message(waiting)}
		return nil
	}
	if err != nil {
		return err
	}
	p.AddSensitive(&r.secrets.Set)
	res.Outcome = Planned
	res.read(n, p, &r.secrets, w.module.exposes(n, j))
	r.keepToSave(res, p, w.module.exposes(n, j))
	if !res.Observed {
		res.keep(n, st, p)
	}
	switch {
	case res.Observed && len(res.Resources) > 0:
		res.Notes = append(res.Notes, "its mode is Observe, so this is drift, and none of it is applied")
	case n.Protection.Suspend:
		res.Notes = append(res.Notes, "it is suspended, and applies nothing until that is turned off")
	}
	return nil
}

func marshal(v any) json.RawMessage { return json.RawMessage(spell.JSON(v)) }

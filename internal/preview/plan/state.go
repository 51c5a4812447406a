package plan

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/tofu"
)

// The values of State.From.
const (
	fromNone    = "none"
	fromCluster = "cluster"
	fromBackend = "backend"
	fromFile    = "file"
)

// A state is a state file, and the parts of it that we read ourselves.
type state struct {
	text []byte

	Version int
	Outputs map[string]struct {
		Value     any
		Sensitive bool
	}
	Resources []struct {
		Instances []struct {
			Attributes any
			// Sensitive holds paths into Attributes.
			Sensitive [][]struct{ Value any } `json:"sensitive_attributes"`
		}
	}
}

// readState returns the state to start from, and says where it was looked for. A
// state that cannot be read is an error, and never taken for an empty one.
func (r *run) readState(ctx context.Context, dir string, g *graph.Graph, n *graph.Node, j job, used *State) (state, error) {
	var st state
	var err error
	switch file := cmp.Or(r.StateFiles[fullID(g, n)], r.StateFiles[n.ID]); {
	case file != "":
		*used = State{From: fromFile, Location: file}
		st.text, err = os.ReadFile(file)
	case r.Cluster == nil:
	case n.State.Secret != "":
		*used = State{From: fromCluster, Location: "Secret " + n.State.Secret}
		if st.text, err = r.clusterState(ctx, g.Namespace, n.State.Secret); err == nil {
			used.Location += " in " + r.Cluster.Name()
		}
	default:
		*used = State{From: fromBackend, Location: "the environment's backend"}
		st.text, err = r.backendState(ctx, filepath.Join(dir, "backend"), j.spec.Text("backendConfig", "customConfiguration"), used)
	}
	if err != nil {
		return state{}, fmt.Errorf("cannot read its state: %w", err)
	}
	if st.text = bytes.TrimSpace(st.text); len(st.text) > 0 {
		dec := json.NewDecoder(bytes.NewReader(st.text))
		dec.UseNumber()
		// The decoder's error could quote a secret.
		if dec.Decode(&st) != nil || st.Version != 4 {
			return state{}, errors.New("cannot read its state: it is not a plain state file of version 4")
		}
	}
	used.Empty = len(st.Resources)+len(st.Outputs) == 0
	return st, nil
}

// clusterState reads the kubernetes backend's Secret. The backend itself would
// take a lock and create the Secret if it found none.
func (r *run) clusterState(ctx context.Context, namespace, name string) ([]byte, error) {
	secret, err := r.secret(ctx, namespace, name)
	zipped, _ := secret.SecretValue("tfstate")
	if err != nil || zipped == "" {
		return nil, err
	}
	unzipped, err := gzip.NewReader(strings.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

// readOnlyBackends are those that write nothing when they are opened. Some
// others create a state that they do not find.
var readOnlyBackends = []string{"http", "local", "s3"}

// backendState pulls a state through a folder that holds only the backend, so no module's code runs beside it.
func (r *run) backendState(ctx context.Context, dir, block string, used *State) ([]byte, error) {
	file, diags := hclsyntax.ParseConfig([]byte(block), "backend", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	kind := ""
	for _, b := range file.Body.(*hclsyntax.Body).Blocks {
		kind = cmp.Or(strings.Join(b.Labels, " "), b.Type)
	}
	if used.Location = "the " + kind + " backend"; !slices.Contains(readOnlyBackends, kind) {
		return nil, fmt.Errorf("opening the %s backend may write to it; pull the state yourself, and give it with --state-file", kind)
	}
	if err := tofu.WriteFile(filepath.Join(dir, "backend.tf"), []byte("terraform {\n"+block+"\n}\n")); err != nil {
		return nil, err
	}
	tf, err := r.initialise(ctx, dir)
	if err != nil {
		return nil, err
	}
	text, err := tf.StatePull(ctx)
	return []byte(text), err
}

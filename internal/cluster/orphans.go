package cluster

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An Orphan is something that a claim left behind.
type Orphan struct {
	Namespace string    `json:"namespace"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Created   time.Time `json:"created"`
	// StateKey is set for a Terraform state: an entry adopts it under this key.
	StateKey string `json:"stateKey,omitempty"`
	// Resources counts a state's resources by type. Empty says that it has none.
	Resources map[string]int `json:"resources,omitempty"`
	Empty     bool           `json:"empty,omitempty"`
	// Claim and Node say whose an object was.
	Claim string `json:"claim,omitempty"`
	Node  string `json:"node,omitempty"`
	// Deleting marks an object that is going, or waits for its turn to.
	Deleting bool `json:"deleting,omitempty"`
	// Destroys marks a Terraform object whose resources go with it.
	Destroys bool `json:"destroys,omitempty"`
	// Error holds lines from the failure that keeps it from going.
	Error []string `json:"error,omitempty"`
}

// Orphans returns those of a namespace, or of all if it is empty, and notes on
// where it could not look. It sees only state that is kept in Secrets.
func (c *Client) Orphans(ctx context.Context, namespace string) (orphans []Orphan, notes []string, err error) {
	// State is read before its users, so that one made in between is not taken for an orphan.
	var states corev1.SecretList
	if err := c.api.List(ctx, &states, client.InNamespace(namespace), client.MatchingLabels{"tfstate": "true"}); err != nil {
		return nil, nil, fmt.Errorf("cannot list Terraform state: %w", err)
	}
	terraforms, err := c.list(ctx, terraformKind, namespace)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, nil, fmt.Errorf("cannot list Terraform objects: %w", err)
	}
	claims, err := c.Claims(ctx, namespace)
	if err != nil {
		return nil, nil, err
	}
	orphans = unusedStates(states.Items, terraforms, claims)

	claimed := func(o resource.Object) bool {
		return slices.ContainsFunc(claims, func(cl *Claim) bool { return cl.object.UID() == o.Controller().Text("uid") })
	}
	for _, o := range terraforms {
		if o.Label(claim.LabelClaim) == "" || claimed(o) {
			continue
		}
		orphan := orphanOf(o)
		if o.Terminating() {
			orphan.Error = c.examineDestroy(ctx, &Claim{Name: orphan.Claim, Namespace: orphan.Namespace}, o).Cause
		}
		orphans = append(orphans, orphan)
	}
	retained, notes := c.retained(ctx, namespace)
	for _, o := range retained {
		if !claimed(o) {
			orphans = append(orphans, orphanOf(o))
		}
	}
	slices.SortFunc(orphans, func(a, b Orphan) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	return orphans, notes, nil
}

func orphanOf(o resource.Object) Orphan {
	return Orphan{
		Namespace: namespaceOf(o), Kind: o.Ref().Kind, Name: o.Ref().Name, Created: o.Time("metadata", "creationTimestamp"),
		Claim: o.Label(claim.LabelClaim), Node: o.Label(claim.LabelNode), Deleting: goesWithClaim(o), Destroys: destroys(o),
	}
}

// retained returns the objects that their namespace co-owns, which is how one
// that is not Terraform outlives its claim.
func (c *Client) retained(ctx context.Context, namespace string) (found []resource.Object, notes []string) {
	kinds, notes := c.composedKinds(ctx)
	for _, k := range kinds {
		if k == terraformKind {
			continue
		}
		objects, err := c.list(ctx, k, namespace, client.HasLabels{claim.LabelClaim})
		switch {
		case apierrors.IsForbidden(err):
			notes = append(notes, "you may not list the kind "+k.name)
		case err != nil && !meta.IsNoMatchError(err):
			notes = append(notes, redact.Line(fmt.Sprintf("cannot list the kind %s: %s", k.name, err)))
		}
		found = append(found, slices.DeleteFunc(objects, func(o resource.Object) bool { return !anchored(o) })...)
	}
	return found, notes
}

func unusedStates(states []corev1.Secret, terraforms []resource.Object, claims []*Claim) []Orphan {
	used := map[client.ObjectKey]bool{}
	for _, o := range terraforms {
		suffix := o.Ref().Name
		if backend := o.Map("spec", "backendConfig"); backend != nil {
			suffix = backend.Text("secretSuffix")
			if m := customSuffix.FindStringSubmatch(backend.Text("customConfiguration")); m != nil {
				suffix = m[1]
			}
		}
		used[client.ObjectKey{Namespace: namespaceOf(o), Name: "tfstate-" + cmp.Or(o.Text("spec", "workspace"), "default") + "-" + suffix}] = true
	}
	var orphans []Orphan
	for _, s := range states {
		key := s.Labels["tfstateSecretSuffix"]
		// The later parts of a large state have the first one's labels.
		first := s.Name == "tfstate-"+s.Labels["tfstateWorkspace"]+"-"+key
		awaited := slices.ContainsFunc(claims, func(cl *Claim) bool { return cl.Namespace == s.Namespace && cl.awaits(key) })
		if !first || awaited || used[client.ObjectKeyFromObject(&s)] {
			continue
		}
		o := Orphan{Namespace: s.Namespace, Kind: "Secret", Name: s.Name, Created: s.CreationTimestamp.Time, StateKey: key}
		o.Resources, o.Empty = resourcesIn(s.Data["tfstate"])
		orphans = append(orphans, o)
	}
	return orphans
}

var (
	customSuffix = regexp.MustCompile(`secret_suffix\s*=\s*"([^"]*)"`)
	// ownState matches the key of a state that an entry made: claim and key, perhaps cut, a hash, and the type.
	ownState = regexp.MustCompile(`^(.+)-[0-9a-f]{8}-([a-z0-9]+)$`)
)

// awaits reports whether an entry of the claim will take up a state once it is
// released, as after a restore. In doubt it says yes, since orphans get deleted.
func (cl *Claim) awaits(key string) bool {
	const shortestCut = 35
	m := ownState.FindStringSubmatch(key)
	named := func(entry string) bool {
		stem := cl.Name + "-" + entry
		return m != nil && (m[1] == stem || len(m[1]) >= shortestCut && strings.HasPrefix(stem, m[1]))
	}
	unreleased := func(id string) bool { return cl.Status.Node(id).Object.Name == "" }
	for name := range cl.object.Map("spec", "infra") {
		entry := cl.object.Map("spec", "infra", name)
		if unreleased("infra."+name) && entry["ref"] == nil && (entry.Text("state", "key") == key || named(cmp.Or(entry.Text("movedFrom"), name))) {
			return true
		}
	}
	return named("identity") && unreleased("identity") && (!cl.current() || cl.Status.Node("identity").ID != "")
}

// resourcesIn counts the managed resources of a gzipped state. One that cannot be read is not empty.
func resourcesIn(zipped []byte) (byType map[string]int, empty bool) {
	const limit = 256 << 20
	var state struct {
		Resources []struct {
			Mode, Type string
			Instances  []struct{}
		}
	}
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil || json.NewDecoder(io.LimitReader(r, limit)).Decode(&state) != nil {
		return nil, len(zipped) == 0
	}
	byType = map[string]int{}
	for _, r := range state.Resources {
		if r.Mode == "managed" && len(r.Instances) > 0 {
			byType[redact.Line(r.Type)] += len(r.Instances)
		}
	}
	return byType, len(byType) == 0
}

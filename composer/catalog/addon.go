package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

const addOnsField = "addOns"

// referableKey matches what can be one word of a reference.
var referableKey = regexp.MustCompile(`^[\w-]+$`)

// An AddOn is what an environment gives to each of its workloads: a std.#AddOn.
type AddOn struct {
	Name, Description string
	// Sections lists those of a claim that it applies to.
	Sections []string
	// AllowsManifests says that a claim may have manifests, which do not get it.
	AllowsManifests bool
	// Kinds lists what its objects may be.
	Kinds []Kind
	// Text is its CUE, with all that it refers to.
	Text string

	path cue.Path
	// place starts an error about it.
	place     string
	additions *lru.Cache[string, *Addition]
}

// AddOnInput is what an add-on gets, as #workload and #env.
type AddOnInput struct {
	Workload Workload
	Env      EnvironmentInput
	// ContentLabels go on its objects that are named by content, and Labels on the others.
	ContentLabels, Labels map[string]string
}

// A Workload is a std.#Workload.
type Workload struct {
	Claim     string            `json:"claim"`
	Namespace string            `json:"namespace"`
	ID        string            `json:"id"`
	Section   string            `json:"section"`
	Key       string            `json:"key"`
	Kind      string            `json:"kind"`
	Name      string            `json:"name"`
	Selector  map[string]string `json:"selector"`
	Leaves    bool              `json:"leaves"`
	Ports     []Port            `json:"ports,omitempty"`
	Callers   []Caller          `json:"callers,omitempty"`
}

// A Port is one that a workload's pods listen on, and who reaches it from outside the claim.
type Port struct {
	Port     int64  `json:"port"`
	Protocol string `json:"protocol"`
	Name     string `json:"name,omitempty"`
	Routed   bool   `json:"routed"`
	Exposed  bool   `json:"exposed"`
	Scraped  bool   `json:"scraped"`
}

// A Caller is a set of pods that call a workload.
type Caller struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace"`
	// Selector is empty, and not nil, if the pods are not Purlin's.
	Selector map[string]string `json:"selector"`
	Leaves   bool              `json:"leaves"`
}

// readAddOns reads an environment's add-ons, in the order of their names.
func (e *Environment) readAddOns(v cue.Value) error {
	if !v.Exists() {
		return nil
	}
	err := eachField(v, func(name string, v cue.Value) error {
		a, err := newAddOn(name, v)
		if err != nil {
			return err
		}
		e.AddOns = append(e.AddOns, a)
		return a.try(v, e.Input("values"))
	})
	slices.SortFunc(e.AddOns, func(a, b *AddOn) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

func newAddOn(name string, v cue.Value) (*AddOn, error) {
	if !referableKey.MatchString(name) {
		return nil, faultAt(v, "an add-on's name is letters, digits and hyphens")
	}
	a := &AddOn{Name: name, path: pathOf(v), place: faultAt(v, "").Error()}
	a.additions, _ = lru.New[string, *Addition](cachedNodes) // New fails only on a size below one.
	var manifests string
	a.Description, _ = field(v, "description").String()
	err := cmp.Or(decode(field(v, "sections"), &a.Sections), decode(field(v, "manifests"), &manifests), readKinds(v, &a.Kinds))
	if settings := field(v, "settings"); settings.Exists() {
		err = cmp.Or(err, decode(settings, new(any)))
	}
	text, _ := format.Node(v.Syntax(cue.Raw(), cue.InlineImports(true))) // CUE can print what it has exported.
	a.AllowsManifests, a.Text = manifests == "Allow", string(text)
	return a, a.placed(err)
}

// try shows an add-on's mistakes when the catalog is loaded, on a workload of each of its sections.
// One that has no result for them, as it looks up a real claim or namespace, is left to the claims.
func (a *AddOn) try(v cue.Value, env EnvironmentInput) error {
	own := map[string]string{claim.LabelClaim: "claim", claim.LabelNode: "node"}
	for _, section := range a.Sections {
		in := AddOnInput{Env: env, Workload: Workload{
			Claim: "claim", Namespace: "namespace", ID: section + ".key", Section: section, Key: "key", Kind: "Deployment", Name: "name", Selector: own,
			Ports:   []Port{{Port: 8080, Protocol: "TCP", Routed: true, Exposed: true, Scraped: true}},
			Callers: []Caller{{ID: "app", Namespace: "namespace", Selector: own, Leaves: true}},
		}}
		// Validate passes over what is only incomplete.
		if filled := in.fill(v); filled.Validate() != nil || filled.Validate(cue.Concrete(true)) == nil {
			if _, err := a.read(filled, in); err != nil {
				return a.placed(err)
			}
		}
	}
	return nil
}

func (in AddOnInput) fill(addOn cue.Value) cue.Value {
	return addOn.FillPath(cue.Path{}, ast.NewStruct(ast.NewIdent("#workload"), literal(in.Workload), ast.NewIdent("#env"), literal(in.Env)))
}

// Add evaluates an add-on for one workload.
func (c *Catalog) Add(a *AddOn, in AddOnInput) (*Addition, error) {
	text := ref.Marshal(in)
	key := digest.Of(32, string(text))
	if out, ok := a.additions.Get(key); ok {
		return out, nil
	}
	var out *Addition
	err := c.cue.use(a.path, func(v cue.Value) (wear int, err error) {
		out, err = a.read(in.fill(v), in)
		return len(text) + out.Size(), err
	})
	if err != nil {
		return nil, a.placed(err)
	}
	a.additions.Add(key, out)
	return out, nil
}

// Faultf returns an error about the add-on, with its place in the catalog.
func (a *AddOn) Faultf(format string, args ...any) error {
	return fmt.Errorf("%s%s", a.place, fmt.Sprintf(format, args...))
}

// placed moves an error from the library's text of an add-on to where the catalog uses that.
func (a *AddOn) placed(err error) error {
	if err == nil || !strings.HasPrefix(err.Error(), libraryDir) {
		return err
	}
	_, cause, _ := strings.Cut(err.Error(), ": ")
	return a.Faultf("%s", strings.TrimPrefix(cause, a.path.String()+"."))
}

// Isolates reports whether the add-on can give NetworkPolicies.
func (a *AddOn) Isolates() bool { return slices.ContainsFunc(a.Kinds, networkPolicy.is) }

func (k Kind) is(other Kind) bool { return k.APIVersion == other.APIVersion && k.Kind == other.Kind }

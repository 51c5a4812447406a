package claimfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/tenancy"
)

// namespaces holds the Namespaces that claims may read.
type namespaces struct {
	// beside holds those that stand among the claims, and apart those of Reader.Namespaces.
	beside, apart []claim.NamespaceDocument

	live    func(name string) (map[string]any, error)
	mu      sync.Mutex
	fetched map[string]map[string]any
}

func (r Reader) namespacesWith(beside []claim.NamespaceDocument) (*namespaces, error) {
	var apart Result
	for _, path := range r.Namespaces {
		if path == "-" {
			return nil, errors.New("--namespaces cannot read standard input; give it a file or a folder")
		}
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		before := len(apart.namespaces)
		for _, file := range files {
			if err := r.readFile(file, file != path, &apart); err != nil {
				return nil, err
			}
		}
		if len(apart.Problems) > 0 {
			return nil, fmt.Errorf("cannot read the Namespaces:\n%w", apart.Problems)
		}
		if len(apart.namespaces) == before {
			return nil, fmt.Errorf("%s holds no Namespace", path)
		}
	}
	return &namespaces{beside: beside, apart: apart.namespaces, live: r.LiveNamespace, fetched: map[string]map[string]any{}}, nil
}

// of returns the documents that may be a claim's Namespace: those in its own file, or else among the claims, or else apart.
func (n *namespaces) of(c *Claim) []claim.NamespaceDocument {
	named := func(docs []claim.NamespaceDocument, file string) (found []claim.NamespaceDocument) {
		for _, d := range docs {
			if d.Name == c.Namespace && (file == "" || d.Position.File == file) {
				found = append(found, d)
			}
		}
		return found
	}
	if found := named(n.beside, c.Position().File); found != nil {
		return found
	}
	if found := named(n.beside, ""); found != nil {
		return found
	}
	return named(n.apart, "")
}

// tenant returns what a claim reads of its Namespace, or nil if that is nowhere to be found.
func (n *namespaces) tenant(c *Claim, keys claim.TenantKeys) (*claim.Tenant, error) {
	docs := n.of(c)
	if len(docs) == 0 {
		return n.liveTenant(c.Namespace, keys)
	}
	var problems claim.Problems
	first := keys.Read(docs[0].Object)
	for _, d := range docs {
		for _, p := range d.Problems {
			problems.Add(claim.Path{"metadata", "namespace"}, "its Namespace cannot be applied: %s", p)
		}
		if !reflect.DeepEqual(first, keys.Read(d.Object)) {
			problems.Add(claim.Path{"metadata", "namespace"}, "the Namespace has other values at %s than at %s; if these are overlays, give what kustomize builds from one", d.Position, docs[0].Position)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return first, nil
}

func (n *namespaces) liveTenant(name string, keys claim.TenantKeys) (*claim.Tenant, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	object, asked := n.fetched[name]
	if !asked && n.live != nil {
		var err error
		if object, err = n.live(name); err != nil {
			return nil, fmt.Errorf("cannot read the Namespace %s, so give its file with --namespaces: %w", name, err)
		}
		n.fetched[name] = object
	}
	if object == nil {
		return nil, nil
	}
	return keys.Read(object), nil
}

// allowedHosts returns the allowance that the function would find. Where overlays differ, it is all that any allows.
func (n *namespaces) allowedHosts(c *Claim) *[]string {
	docs := n.of(c)
	if len(docs) == 0 {
		return c.Graph.Hosts
	}
	all := []string{}
	for _, d := range docs {
		allowed := tenancy.AllowedHosts(d.Object, c.Graph.Hosts)
		if allowed == nil {
			return nil
		}
		all = append(all, *allowed...)
	}
	return new(slices.Compact(all))
}

package appimport

import (
	"bytes"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// vet takes out what the catalog refuses, until it refuses nothing more that can be taken out.
func (d *draft) vet(r claimfile.Reader) (Result, error) {
	metadata := object{"name": d.name}
	if r.Namespace != "" {
		metadata["namespace"] = r.Namespace
	} else if d.namespace != "" {
		metadata["namespace"] = d.namespace
	}
	document := object{"apiVersion": claim.APIVersion, "kind": claim.Kind, "metadata": metadata, "spec": d.spec()}
	for {
		text, err := marshal(document)
		if err != nil {
			return Result{}, err
		}
		r.Stdin = bytes.NewReader(text)
		read, err := r.Read("-")
		if err != nil {
			return Result{}, err
		}
		// All are found before any is removed, or a second problem with a field would take its parent.
		var refused []claim.Path
		for _, p := range read.Problems {
			if path := removable(document, p.Path); path != nil && !p.InCatalog {
				refused = append(refused, path)
				d.note(path.String(), "left out, since vet refuses it: %s", p.Message)
			}
		}
		if len(refused) == 0 {
			return Result{text, d.notes, read.Problems}, nil
		}
		for _, path := range refused {
			delete(child(document, path[:len(path)-1]...), path[len(path)-1])
		}
	}
}

// removable returns as much of a path as the claim has, unless that is a whole entry or its image.
func removable(document object, path claim.Path) claim.Path {
	n := 0
	for n < len(path) && child(document, path[:n]...)[path[n]] != nil {
		n++
	}
	entry := len([]string{"spec", "workers", "key"})
	if n > 1 && path[1] == "app" {
		entry--
	}
	if n <= entry || path[entry] == "image" || path[1] == "infra" && n == entry+1 {
		return nil
	}
	return path[:n]
}

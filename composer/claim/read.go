package claim

import (
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/purlin-dev/purlin/composer/internal/suggest"
)

// A Document is a claim and the place that it was read from.
type Document struct {
	Claim
	// Problems is what is wrong with the document as YAML or as a Kubernetes
	// object. If there are any, the claim is not to be trusted.
	Problems Problems

	file string
	root *yaml.Node
}

// A Filter changes a claim's object on its way from the file, as Flux's variables do.
type Filter func(object map[string]any) (map[string]any, Problems)

// Read returns the claims in a stream of YAML or JSON, and skips documents of
// other kinds. It reads values with kubectl's libraries, so an unquoted no is a boolean.
//
// If some documents cannot be parsed, the error is Problems, and the claims of
// the others are still returned.
func Read(file string, r io.Reader, filters ...Filter) ([]Document, error) {
	text, err := readText(file, r)
	if err != nil {
		return nil, err
	}
	found, problems := parseStream(file, text, claimsIn)
	var docs []Document
	for _, doc := range found {
		docs = append(docs, newDocument(file, doc, filters))
	}
	if problems != nil {
		return docs, problems
	}
	return docs, nil
}

// claimsIn returns a document if it is a claim, or the claims of a List. It also takes
// one with a slip in its kind or its apiVersion, which must be reported and not skipped.
func claimsIn(doc parsed) []parsed {
	object, _ := doc.value.(map[string]any)
	apiVersion, _ := object["apiVersion"].(string)
	kind, _ := object["kind"].(string)
	items, hasItems := object["items"].([]any)
	itemKind, isList := strings.CutSuffix(kind, "List")
	if !isList || !hasItems {
		if strings.EqualFold(kind, Kind) || strings.HasPrefix(apiVersion, Group+"/") {
			return []parsed{doc}
		}
		return nil
	}
	var claims []parsed
	for i, item := range items {
		// The API server leaves the type out of the items of a typed list, and kubectl puts it back.
		if o, ok := item.(map[string]any); ok && o["kind"] == nil && o["apiVersion"] == nil {
			o["apiVersion"], o["kind"] = apiVersion, itemKind
		}
		claims = append(claims, claimsIn(parsed{value: item, node: nodeAt(doc.node, Path{"items"}.Index(i))})...)
	}
	return claims
}

func newDocument(file string, from parsed, filters []Filter) Document {
	d := Document{file: file, root: from.node}
	if d.Problems = claimLimits.check(file, from.node); d.Problems != nil {
		return d
	}
	object, problems := from.value.(map[string]any), ambiguities(file, from.node)
	for _, filter := range filters {
		filtered, faults := filter(object)
		if problems = append(problems, faults...); faults == nil {
			object = filtered
		}
	}
	d.Claim, d.Problems = FromObject(object), d.Locate(append(problems, checkObject(object)...))
	return d
}

// checkObject returns what is wrong with a claim outside its spec.
func checkObject(object map[string]any) Problems {
	var ps Problems
	for field, want := range map[string]string{"apiVersion": APIVersion, "kind": Kind} {
		if object[field] != want {
			ps.Add(Path{field}, "must be %s", want)
		}
	}
	known := []string{"apiVersion", "kind", "metadata", "spec", "status"}
	for field := range object {
		if !slices.Contains(known, field) {
			ps.AddKey(Path{field}, "unknown field%s", suggest.Hint(field, known))
		}
	}
	metadata, _ := object["metadata"].(map[string]any)
	for _, field := range []string{"name", "namespace"} {
		if _, ok := metadata[field].(string); !ok && metadata[field] != nil {
			ps.Add(Path{"metadata", field}, "must be text"+QuoteHint)
		}
	}
	switch object["spec"].(type) {
	case map[string]any:
	case nil:
		ps.Add(Path{"spec"}, "is required; for a claim that asks for nothing, write spec: {}")
	default:
		ps.Add(Path{"spec"}, "must be a map")
	}
	return ps
}

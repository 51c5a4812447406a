package claim

import (
	"io"
	"maps"
	"regexp"
	"slices"
)

// A NamespaceDocument is a Namespace, and the place that it was read from.
type NamespaceDocument struct {
	Name     string
	Object   map[string]any
	Position Position
	// Problems is what the API server would refuse of its labels and annotations.
	Problems Problems
}

var mentionsNamespace = regexp.MustCompile(`\bNamespace(List)?\b`)

// ReadNamespaces returns the Namespaces in a stream of YAML or JSON. It passes over what cannot be parsed, which Read reports.
func ReadNamespaces(file string, r io.Reader, filter Filter) []NamespaceDocument {
	text, err := readText(file, r)
	if err != nil || !mentionsNamespace.Match(text) {
		return nil
	}
	found, _ := parseStream(file, text, namespacesIn)
	var docs []NamespaceDocument
	for _, from := range found {
		place := Document{file: file, root: from.node}
		object, problems := filter(from.value.(map[string]any))
		if problems != nil {
			object = from.value.(map[string]any)
		}
		metadata, _ := object["metadata"].(map[string]any)
		for _, field := range []string{"labels", "annotations"} {
			values, _ := metadata[field].(map[string]any)
			for _, key := range slices.Sorted(maps.Keys(values)) {
				if _, ok := values[key].(string); !ok {
					problems.Add(Path{"metadata", field, key}, "must be text"+QuoteHint)
				}
			}
		}
		docs = append(docs, NamespaceDocument{Name: FromObject(object).Name, Object: object, Position: place.Position(), Problems: place.Locate(problems)})
	}
	return docs
}

// namespacesIn returns a document if it is a Namespace, or the Namespaces of a List.
func namespacesIn(doc parsed) []parsed {
	object, _ := doc.value.(map[string]any)
	if object["apiVersion"] != "v1" {
		return nil
	}
	if object["kind"] == "Namespace" {
		return []parsed{doc}
	}
	var found []parsed
	items, _ := object["items"].([]any)
	for i, item := range items {
		// The API server leaves the type out of the items of a typed list.
		if o, ok := item.(map[string]any); ok && o["kind"] == nil && object["kind"] == "NamespaceList" {
			o["apiVersion"], o["kind"] = "v1", "Namespace"
		}
		found = append(found, namespacesIn(parsed{value: item, node: nodeAt(doc.node, Path{"items"}.Index(i))})...)
	}
	return found
}

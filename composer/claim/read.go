package claim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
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

// Read returns the claims in a stream of YAML or JSON, and skips documents of
// other kinds. It reads values as kubectl does, so an unquoted no is a boolean.
//
// If the stream cannot be parsed, the error is Problems, and the claims before
// that place are still returned.
func Read(file string, r io.Reader) ([]Document, error) {
	text, err := readText(file, r)
	if err != nil {
		return nil, err
	}
	text, tooLarge := beforeOversized(file, text)
	var docs []Document
	for dec := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return docs, tooLarge
		}
		if err != nil {
			return docs, Problems{syntaxProblem(file, text, err)}
		}
		for _, n := range objects(doc.Content[0]) {
			if isClaim(n) {
				docs = append(docs, newDocument(file, n))
			}
		}
	}
}

// objects returns a document, or the items of a List.
func objects(doc *yaml.Node) []*yaml.Node {
	_, items := child(doc, "items")
	if items != nil && items.Kind == yaml.SequenceNode && strings.HasSuffix(scalar(doc, "kind"), "List") {
		return items.Content
	}
	return []*yaml.Node{doc}
}

// isClaim also takes a document with a slip in its kind or its apiVersion,
// which must be reported and not skipped.
func isClaim(n *yaml.Node) bool {
	return strings.EqualFold(scalar(n, "kind"), Kind) || strings.HasPrefix(scalar(n, "apiVersion"), Group+"/")
}

func newDocument(file string, root *yaml.Node) Document {
	d := Document{file: file, root: root}
	dec := decoder{file: file, budget: maxDocumentBytes}
	object, _ := dec.value(root, nil).(map[string]any)
	if d.Problems = dec.problems; dec.budget < 0 {
		return d
	}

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
	for field, into := range map[string]*string{"name": &d.Name, "namespace": &d.Namespace} {
		var ok bool
		if *into, ok = metadata[field].(string); !ok && metadata[field] != nil {
			ps.Add(Path{"metadata", field}, "must be text"+QuoteHint)
		}
	}
	switch spec := object["spec"].(type) {
	case map[string]any:
		d.Spec = spec
	case nil:
		ps.Add(Path{"spec"}, "is required; for a claim that asks for nothing, write spec: {}")
	default:
		ps.Add(Path{"spec"}, "must be a map")
	}
	d.Problems = d.Locate(append(d.Problems, ps...))
	return d
}

// Position is where the document starts.
func (d Document) Position() Position {
	return Position{File: d.file, Line: d.root.Line, Column: d.root.Column}
}

// Locate returns the problems with their places in the file, in that order. A
// problem with a missing field is placed at the nearest field that encloses it.
func (d Document) Locate(ps Problems) Problems {
	ps = slices.Clone(ps)
	for i, p := range ps {
		if p.Line != 0 {
			continue
		}
		at, exact := d.find(p)
		ps[i].Position = Position{File: d.file, Line: at.Line, Column: at.Column}
		if exact && at.Kind == yaml.ScalarNode && strings.HasSuffix(p.Message, QuoteHint) {
			ps[i].Message = strings.TrimSuffix(p.Message, QuoteHint) + fmt.Sprintf("; write %q, in quotes", at.Value)
		}
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), slices.Compare(a.Path, b.Path))
	})
	return ps
}

// QuoteHint ends the message about a number or boolean where text is wanted.
// Locate replaces it with the value as it was spelt, such as 1.10 or no.
const QuoteHint = "; put it in quotes"

func (d Document) find(p Problem) (at *yaml.Node, exact bool) {
	key, value := d.root, d.root
	for _, name := range p.Path {
		k, v := child(value, name)
		if v == nil {
			return key, false
		}
		key, value = k, v
	}
	if p.AtKey || value.Kind != yaml.ScalarNode || value.Tag == "!!null" {
		return key, false
	}
	return value, true
}

// child returns the key and the value of a map's field, or a list's element as both.
func child(n *yaml.Node, name string) (key, value *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && i >= 0 && i < len(n.Content) {
		return n.Content[i], n.Content[i]
	}
	if n.Kind != yaml.MappingNode {
		return nil, nil
	}
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Value == name {
			return n.Content[i], n.Content[i+1]
		}
	}
	return nil, nil
}

func scalar(n *yaml.Node, name string) string {
	_, v := child(n, name)
	switch {
	case v == nil:
		return ""
	case v.Kind == yaml.AliasNode:
		return v.Alias.Value
	}
	return v.Value
}

package claim

import (
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxDocumentBytes leaves room for the status and managedFields of a claim
// that was saved from a cluster.
const maxDocumentBytes = 4 * MaxSpecBytes

// A decoder turns YAML nodes into the values that the API server would get.
// Its budget is charged each time that an alias is followed, so a document
// that expands without end is refused after a bounded amount of work.
type decoder struct {
	file     string
	budget   int
	problems Problems
}

func (d *decoder) fail(n *yaml.Node, path Path, format string, args ...any) {
	at := Position{File: d.file, Line: n.Line, Column: n.Column}
	d.problems = append(d.problems, Problem{Position: at, Path: path, Message: fmt.Sprintf(format, args...)})
}

// refuse ends the decoding, and makes this the document's only problem.
func (d *decoder) refuse(n *yaml.Node, format string, args ...any) {
	d.problems, d.budget = nil, -1
	d.fail(n, nil, format, args...)
}

func (d *decoder) value(n *yaml.Node, path Path) any { return d.nested(n, path, 0) }

func (d *decoder) nested(n *yaml.Node, path Path, depth int) any {
	const nodeCost = 8
	if d.budget < 0 {
		return nil
	}
	if d.budget -= len(n.Value) + nodeCost; d.budget < 0 {
		d.refuse(n, "the claim is larger than the limit of %d KiB, counting each use of an alias", MaxSpecBytes>>10)
		return nil
	}
	if depth > MaxDepth {
		d.refuse(n, "values nest deeper than the limit of %d", MaxDepth)
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		return d.nested(n.Alias, path, depth)
	case yaml.MappingNode:
		return d.mapping(n, path, depth)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = d.nested(item, path.Index(i), depth+1)
		}
		return list
	default:
		return d.scalar(n, path)
	}
}

func (d *decoder) mapping(n *yaml.Node, path Path, depth int) map[string]any {
	m := make(map[string]any, len(n.Content)/2)
	lines := make(map[string]int, len(n.Content)/2)
	for i := 0; i < len(n.Content) && d.budget >= 0; i += 2 {
		k, v := n.Content[i], n.Content[i+1]
		if k.Tag == "!!merge" {
			d.merge(m, v, path, depth)
			continue
		}
		key := d.key(k, path, depth)
		if first, twice := lines[key]; twice {
			d.fail(k, path.Field(key), "is given twice, here and on line %d; keep one, or put --- between documents", first)
		}
		lines[key] = k.Line
		m[key] = d.nested(v, path.Field(key), depth+1)
	}
	return m
}

// key returns a key as it was spelt, and objects if kubectl would respell it.
func (d *decoder) key(k *yaml.Node, path Path, depth int) string {
	key := d.nested(k, path, depth+1)
	s, isText := key.(string)
	switch {
	case strings.HasPrefix(s, "\u00a0"):
		d.fail(k, path, "is indented with a no-break space; YAML needs plain spaces")
	case isText:
	case k.Kind != yaml.ScalarNode:
		d.fail(k, path, "has a key that is not text; is a template such as {{ ... }} unrendered?")
	case fmt.Sprint(key) != k.Value:
		d.fail(k, path.Field(k.Value), "YAML reads this key as %v; write %q, in quotes", key, k.Value)
	}
	if isText {
		return s
	}
	return k.Value
}

// merge adds the fields of `<<: *a` or `<<: [*a, *b]` that m lacks.
func (d *decoder) merge(m map[string]any, n *yaml.Node, path Path, depth int) {
	v := d.nested(n, path, depth+1)
	sources, isList := v.([]any)
	if !isList {
		sources = []any{v}
	}
	for _, source := range sources {
		fields, ok := source.(map[string]any)
		if !ok && d.budget >= 0 {
			d.fail(n, path, "<< needs a map, or a list of maps")
		}
		for k, v := range fields {
			if _, set := m[k]; !set {
				m[k] = v
			}
		}
	}
}

func (d *decoder) scalar(n *yaml.Node, path Path) any {
	if n.Style == 0 {
		// kubectl and Flux read YAML 1.1, which has more booleans.
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false
		}
	}
	switch n.Tag {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true")
	case "!!int", "!!float":
		var f float64
		if err := n.Decode(&f); err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			d.fail(n, path, "is not a number that JSON can hold; write %q, in quotes", n.Value)
			return nil
		}
		return f
	case "!!str", "!!timestamp", "!!merge":
		return n.Value
	}
	d.fail(n, path, "has the YAML tag %s, which a claim cannot use; put the value in quotes", n.Tag)
	return nil
}

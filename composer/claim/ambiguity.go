package claim

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	yamljson "sigs.k8s.io/yaml"
)

const mergeTag = "!!merge"

// ambiguities returns what kubectl would read otherwise than it was meant, or
// otherwise than Flux. The document must be within its limits.
func ambiguities(file string, root *yaml.Node) Problems {
	l := linter{file: file}
	l.node(root, nil)
	return l.problems
}

type linter struct {
	file     string
	problems Problems
}

func (l *linter) fail(n *yaml.Node, path Path, format string, args ...any) {
	l.problems = append(l.problems, Problem{Position: positionOf(l.file, n), Path: path, Message: fmt.Sprintf(format, args...)})
}

func (l *linter) node(n *yaml.Node, path Path) {
	switch n = resolve(n); n.Kind {
	case yaml.MappingNode:
		l.mapping(n, path)
	case yaml.SequenceNode:
		for i, item := range n.Content {
			l.node(item, path.Index(i))
		}
	default:
		l.scalar(n, path)
	}
}

func (l *linter) mapping(n *yaml.Node, path Path) {
	var merge *yaml.Node
	lines := make(map[string]int, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if key.Tag == mergeTag {
			if merge != nil {
				l.fail(key, path, "has << twice, here and on line %d; write <<: [*a, *b]", merge.Line)
				continue
			}
			merge = key
			l.merge(key, value, n.Content[:i], path)
			continue
		}
		name := resolve(key).Value
		l.key(resolve(key), path)
		if first, twice := lines[name]; twice {
			l.fail(key, path.Field(name), "is given twice, here and on line %d; keep one, or put --- between documents", first)
		}
		lines[name] = key.Line
		l.node(value, path.Field(name))
	}
}

// merge checks a << that comes after the keys and values in earlier. YAML says that
// those win, but kubectl's parser lets whatever comes last win.
func (l *linter) merge(key, value *yaml.Node, earlier []*yaml.Node, path Path) {
	for _, source := range mergedMaps(value) {
		if source.Kind != yaml.MappingNode {
			l.fail(value, path, "<< needs a map, or a list of maps")
			return
		}
		l.mapping(source, path)
	}
	merged := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}
	for i := 0; i < len(earlier); i += 2 {
		name := resolve(earlier[i]).Value
		if _, theirs := child(merged, name); theirs != nil && !sameValue(earlier[i+1], theirs) {
			l.fail(key, path.Field(name), "is set on line %d and again by this <<: kubectl takes the second, Kustomize and Flux the first; move << to the top of its map", earlier[i].Line)
		}
	}
}

func sameValue(a, b *yaml.Node) bool {
	var x, y any
	return a.Decode(&x) == nil && b.Decode(&y) == nil && reflect.DeepEqual(x, y)
}

// key objects to one that kubectl would respell.
func (l *linter) key(k *yaml.Node, path Path) {
	// kubectl reads YAML 1.1, in which short words such as no and off are booleans too.
	const longestBoolean = len("off")
	switch {
	case k.Kind != yaml.ScalarNode:
		l.fail(k, path, "has a key that is not text; is a template such as {{ ... }} unrendered?")
	case strings.HasPrefix(k.Value, "\u00a0"):
		l.fail(k, path, "is indented with a no-break space; YAML needs plain spaces")
	case k.Style == 0 && (k.Tag != "!!str" || len(k.Value) <= longestBoolean):
		read, err := yamljson.YAMLToJSON([]byte(k.Value))
		if err == nil && !strings.ContainsAny(string(read), `"[{`) && (string(read) != k.Value || k.Tag == "!!null") {
			l.fail(k, path.Field(k.Value), "YAML reads this key as %s; write %q, in quotes", read, k.Value)
		}
	default:
		l.scalar(k, path)
	}
}

func (l *linter) scalar(n *yaml.Node, path Path) {
	switch n.Tag {
	case "!!null", "!!bool", "!!int", "!!str", "!!timestamp", mergeTag:
	case "!!float":
		var f float64
		if err := n.Decode(&f); err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			l.fail(n, path, "is not a number that JSON can hold; write %q, in quotes", n.Value)
		}
	default:
		l.fail(n, path, "has the YAML tag %s, which a claim cannot use; put the value in quotes", n.Tag)
	}
}

package appimport

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keyOrder is the order in which people write a claim. Other keys follow, by name.
var keyOrder = strings.Fields(`apiVersion kind metadata name namespace spec app workers jobs
	image inherit when schedule command args host path paths port ports replicas mountPath infra`)

// flowWidth is the most text that a map or a list may have on one line.
const flowWidth = 60

func marshal(document object) ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(document); err != nil {
		return nil, err
	}
	arrange(&root, "")
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	return b.Bytes(), nil
}

func isImage(key *yaml.Node) bool { return key.Value == "image" }

// arrange orders a node's keys, and puts it on one line if it is short and flat.
func arrange(n *yaml.Node, key string) {
	width, flat := 0, true
	for i, c := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			arrange(c, n.Content[i-1].Value)
		}
		width += len(c.Value) + len(", ")
		flat = flat && len(c.Content) == 0 && !strings.Contains(c.Value, "\n")
	}
	if n.Kind == yaml.ScalarNode {
		return
	}
	if flat && width <= flowWidth && !slices.Contains([]string{"metadata", "app", "env", "files"}, key) && !slices.ContainsFunc(n.Content, isImage) {
		n.Style = yaml.FlowStyle
	}
	if n.Kind == yaml.MappingNode {
		rank := func(pair []*yaml.Node) int {
			if i := slices.Index(keyOrder, pair[0].Value); i >= 0 {
				return i
			}
			return len(keyOrder)
		}
		n.Content = slices.Concat(slices.SortedStableFunc(slices.Chunk(n.Content, 2), func(a, b []*yaml.Node) int { return rank(a) - rank(b) })...)
	}
}

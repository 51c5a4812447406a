package claim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Position is where the document starts.
func (d Document) Position() Position { return positionOf(d.file, d.root) }

// Locate returns the problems with their places in the file, in that order. A
// problem with a missing field is placed at the nearest field that encloses it.
func (d Document) Locate(ps Problems) Problems {
	ps = slices.Clone(ps)
	for i, p := range ps {
		if p.Line != 0 {
			continue
		}
		at, exact := d.find(p)
		ps[i].Position = positionOf(d.file, at)
		switch message, hinted := strings.CutSuffix(p.Message, QuoteHint); {
		case !hinted || !exact:
		case strings.Contains(at.Value, "${"):
			ps[i].Message = message + "; Flux drops the quotes around a variable, so put them in its value"
		default:
			ps[i].Message = message + fmt.Sprintf("; write %q, in quotes", at.Value)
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

// find returns the scalar that a problem is about or, if there is none, the nearest key.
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

// nodeAt returns the node at a path or, if it cannot be found, the nearest that encloses it.
func nodeAt(n *yaml.Node, path Path) *yaml.Node {
	for _, name := range path {
		if _, inner := child(n, name); inner != nil {
			n = inner
		}
	}
	return resolve(n)
}

// child returns the key and the value of a map's field, be it merged in, or a list's element as both.
func child(n *yaml.Node, name string) (key, value *yaml.Node) {
	n = resolve(n)
	if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && i >= 0 && i < len(n.Content) {
		return n.Content[i], n.Content[i]
	}
	if n.Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Tag == mergeTag {
			merged = mergedMaps(n.Content[i+1])
		} else if resolve(n.Content[i]).Value == name {
			return n.Content[i], n.Content[i+1]
		}
	}
	for _, m := range merged {
		if key, value = child(m, name); value != nil {
			break
		}
	}
	return key, value
}

// mergedMaps returns what the value of a << names, the one that wins first.
func mergedMaps(value *yaml.Node) []*yaml.Node {
	if value.Kind != yaml.SequenceNode {
		return []*yaml.Node{resolve(value)}
	}
	sources := slices.Clone(value.Content)
	for i := range sources {
		sources[i] = resolve(sources[i])
	}
	return sources
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func positionOf(file string, n *yaml.Node) Position {
	return Position{File: file, Line: n.Line, Column: n.Column}
}

// moveDown turns lines in a section into lines in its file.
func moveDown(n *yaml.Node, lines int) {
	n.Line += lines
	for _, inner := range n.Content {
		moveDown(inner, lines)
	}
}

// jsonNodes gives the places of valid JSON, some of which the YAML parser refuses.
type jsonNodes struct {
	tokens *json.Decoder
	text   []byte
	// at is the place of offset.
	at     Position
	offset int
}

func newJSONNodes(s section) *jsonNodes {
	return &jsonNodes{tokens: json.NewDecoder(bytes.NewReader(s.text)), text: s.text, at: Position{Line: s.line, Column: 1}}
}

// next returns the nodes of the next value.
func (j *jsonNodes) next() *yaml.Node {
	start := len(j.text) - len(bytes.TrimLeft(j.text[j.tokens.InputOffset():], " \t\r\n,:"))
	j.at, j.offset = j.at.after(j.text[j.offset:start]), start

	token, _ := j.tokens.Token() // The value has been decoded once.
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Line: j.at.Line, Column: j.at.Column}
	switch token {
	case json.Delim('{'):
		n.Kind = yaml.MappingNode
	case json.Delim('['):
		n.Kind = yaml.SequenceNode
	case nil:
		n.Tag = "!!null"
		return n
	default:
		var isText bool
		if n.Value, isText = token.(string); !isText {
			n.Value = string(j.text[start:j.tokens.InputOffset()])
		}
		return n
	}
	for j.tokens.More() {
		n.Content = append(n.Content, j.next())
	}
	_, _ = j.tokens.Token() // The closing bracket.
	return n
}

// after returns the place that follows text, if that starts at p.
func (p Position) after(text []byte) Position {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		p.Line, p.Column, text = p.Line+bytes.Count(text, []byte("\n")), 1, text[last+1:]
	}
	p.Column += utf8.RuneCount(text)
	return p
}

package claim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	yamljson "sigs.k8s.io/yaml"
)

// A parsed is one document, or one item of a List.
type parsed struct {
	// value comes from kubectl's libraries, and is what the API server would get.
	value any
	// node says where each part was written, and how it was spelt. No value is taken from it.
	node *yaml.Node
}

// readText returns a file as UTF-8. As for kubectl, a byte-order mark alone says that it is UTF-16.
func readText(file string, r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	if len(text) > MaxFileBytes {
		return nil, Problems{{Position: Position{File: file}, Message: fmt.Sprintf("is larger than the limit of %d MiB; split it", MaxFileBytes>>20)}}
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, fmt.Errorf("cannot decode %s: %w", file, err)
	}
	if problems := encodingProblem(file, text); problems != nil {
		return nil, problems
	}
	return text, nil
}

// parseStream returns what pick finds in the documents that can be parsed, and the problems of the others.
func parseStream(file string, text []byte, pick func(parsed) []parsed) (docs []parsed, problems Problems) {
	// The reader loses a last line that exactly fills its buffer.
	parts := kubeyaml.NewYAMLReader(bufio.NewReaderSize(bytes.NewReader(text), len(text)+1))
	for line, kept := 1, 0; ; {
		part, err := parts.Read()
		if errors.Is(err, io.EOF) {
			return docs, problems
		}
		if err != nil {
			return docs, append(problems, separatorProblem(file, text))
		}
		s := section{file: file, line: line, text: part}
		found, faults := s.parse()
		before := len(docs)
		for _, doc := range found {
			docs = append(docs, pick(doc)...)
		}
		if problems = append(problems, faults...); len(docs) > before {
			kept += s.values()
		}
		if kept > maxFileValues {
			return docs, append(problems, s.tooManyValues("move it and those after it to another file"))
		}
		line += bytes.Count(part, []byte("\n")) + 1
	}
}

// A section is the text between two lines of ---.
type section struct {
	file string
	// line is that of its start in the file.
	line int
	text []byte
}

// parse takes text that starts with a brace for JSON and, failing that, for YAML, as kubectl does.
func (s section) parse() ([]parsed, Problems) {
	if problems := s.checkSize(); problems != nil {
		return nil, problems
	}
	if kubeyaml.IsJSONBuffer(s.text) {
		if docs, err := s.parseJSON(); err == nil {
			return docs, nil
		}
	}
	return s.parseYAML()
}

func (s section) parseJSON() ([]parsed, error) {
	var docs []parsed
	nodes := newJSONNodes(s)
	for values := json.NewDecoder(bytes.NewReader(s.text)); ; {
		var doc parsed
		if err := values.Decode(&doc.value); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		doc.node = nodes.next()
		docs = append(docs, doc)
	}
}

func (s section) parseYAML() ([]parsed, Problems) {
	var first, second yaml.Node
	nodes := yaml.NewDecoder(bytes.NewReader(s.text))
	if err := nodes.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, Problems{s.syntaxProblem(err)}
	}
	if err := nodes.Decode(&second); err == nil {
		at := Position{File: s.file, Line: s.line + second.Line - 1}
		return nil, Problems{{Position: at, Message: "starts a document that kubectl would ignore; put --- on a line of its own before it, and end lines with LF or CRLF"}}
	} else if !errors.Is(err, io.EOF) {
		return nil, Problems{s.syntaxProblem(err)}
	}
	doc := parsed{node: first.Content[0]}
	moveDown(doc.node, s.line-1)

	// The conversion expands every alias, in documents of any kind.
	if problems := sectionLimits(len(s.text)).check(s.file, doc.node); problems != nil {
		return nil, problems
	}
	if err := yamljson.Unmarshal(s.text, &doc.value); err != nil {
		if problems := ambiguities(s.file, doc.node); problems != nil {
			return nil, problems
		}
		return nil, Problems{s.syntaxProblem(err)}
	}
	return []parsed{doc}, nil
}

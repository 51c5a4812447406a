package claim

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// limits bound a document as it is once its aliases are expanded. Each use of an
// alias counts, so one that expands without end is refused after a bounded amount of work.
type limits struct{ bytes, depth int }

// nodeBytes is what a node counts for, beside its text.
const nodeBytes = 8

// claimLimits leave room for the status and managedFields of a claim that was saved from a cluster.
var claimLimits = limits{bytes: 4 * MaxSpecBytes, depth: MaxDepth}

// sectionLimits allow any text of a size, if its aliases add no more than a claim may hold.
func sectionLimits(size int) limits {
	return limits{bytes: claimLimits.bytes + (nodeBytes+1)*size, depth: 1000}
}

// maxObjectBytes is the most text that a document, or an item of a List, may have.
const maxObjectBytes = 4 << 20

// checkSize refuses a larger object unparsed, since parsing takes hundreds of times its size in memory.
// Every item of a List has a kind, so the text between two of those is no longer than an item.
func (s section) checkSize() Problems {
	for object := range bytes.SplitSeq(s.text, []byte("kind")) {
		if len(object) > maxObjectBytes {
			return Problems{{Position: Position{File: s.file, Line: s.line}, Message: fmt.Sprintf("starts a document that is larger than the limit of %d MiB", maxObjectBytes>>20)}}
		}
	}
	if s.values() > maxDocumentValues {
		return Problems{s.tooManyValues("split it into several, with ---")}
	}
	return nil
}

// Parsing takes up to a kilobyte for each value, and a claim keeps its own. The first limit is for a
// document, and leaves room for a spec that is all commas. The second is for a file's documents that hold claims.
const (
	maxDocumentValues = MaxSpecBytes + 2*MaxValues
	maxFileValues     = 3 * maxDocumentValues
)

// values estimates, without parsing, how many items and fields the text has. It counts
// the marks that can start one, also where they are only part of a string.
func (s section) values() (n int) {
	for i, c := range s.text {
		switch c {
		case ',', '[', '{', ':':
			n++
		case '-', '?':
			if i+1 < len(s.text) && (s.text[i+1] <= ' ' || s.text[i+1] >= utf8.RuneSelf) {
				n++
			}
		}
	}
	return n
}

func (s section) tooManyValues(remedy string) Problem {
	return Problem{Position: Position{File: s.file, Line: s.line}, Message: "starts a document with more values than can be read; " + remedy}
}

// check returns the one problem with a document that is beyond the limits, or nil.
func (l limits) check(file string, root *yaml.Node) Problems {
	var walk func(n *yaml.Node, depth int) Problems
	walk = func(n *yaml.Node, depth int) Problems {
		switch l.bytes -= len(n.Value) + nodeBytes; {
		case l.bytes < 0:
			return Problems{{Position: positionOf(file, n), Message: fmt.Sprintf("is larger than the limit of %d KiB, counting each use of an alias", MaxSpecBytes>>10)}}
		case depth > l.depth:
			return Problems{{Position: positionOf(file, n), Message: fmt.Sprintf("values nest deeper than the limit of %d", MaxDepth)}}
		}
		for _, inner := range resolve(n).Content {
			if problems := walk(resolve(inner), depth+1); problems != nil {
				return problems
			}
		}
		return nil
	}
	return walk(root, 0)
}

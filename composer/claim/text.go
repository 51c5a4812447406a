package claim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText returns a file as UTF-8 that the YAML parser accepts, however an
// editor saved it. Every line keeps its number.
func readText(file string, r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	if len(text) > MaxFileBytes {
		return nil, Problems{{Position: Position{File: file}, Message: fmt.Sprintf("is larger than the limit of %d MiB; split it", MaxFileBytes>>20)}}
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(encodingOf(text).NewDecoder()), bytes.TrimPrefix(text, []byte(bom))); err != nil {
		return nil, fmt.Errorf("cannot decode %s: %w", file, err)
	}
	if !utf8.Valid(text) {
		valid := 0
		for c, size := utf8.DecodeRune(text); c != utf8.RuneError || size > 1; c, size = utf8.DecodeRune(text[valid:]) {
			valid += size
		}
		return nil, Problems{{Position: positionOf(file, text, valid), Message: "is not UTF-8; save the file as UTF-8"}}
	}
	// Files that were joined together bring their byte-order marks along.
	text = bytes.ReplaceAll(text, []byte("\n"+bom), []byte("\n"))
	if json.Valid(text) {
		text = jsonEscape.ReplaceAllFunc(text, yamlEscape)
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	return text, nil
}

// maxDocumentText is more than any object that a cluster can store takes as YAML.
const maxDocumentText = 2 * maxDocumentBytes

// beforeOversized cuts text at the first document that is too large, or is a List
// with such an item. The parser would take forty times its size in memory to say so.
func beforeOversized(file string, text []byte) ([]byte, error) {
	oversized := func(part json.RawMessage) bool { return len(part) > maxDocumentText }
	offset := 0
	for doc := range bytes.SplitAfterSeq(text, []byte("\n---")) {
		if oversized(doc) && slices.ContainsFunc(listItems(doc), oversized) {
			message := fmt.Sprintf("starts a document that is larger than the limit of %d MiB", maxDocumentText>>20)
			return text[:offset], Problems{{Position: Position{File: file, Line: positionOf(file, text, offset).Line}, Message: message}}
		}
		offset += len(doc)
	}
	return text, nil
}

// firstItem matches up to the first item of a List in block style, and captures what starts each.
var firstItem = regexp.MustCompile(`(?m)^items:(?:[ \r]*(?:#.*)?\n)+( *-)[ \r\n]`)

// listItems cuts a List into its items without parsing them. Any other document stays whole.
func listItems(doc []byte) []json.RawMessage {
	var list struct{ Items []json.RawMessage }
	if json.Unmarshal(doc, &list) == nil && len(list.Items) > 0 {
		return list.Items
	}
	match := firstItem.FindSubmatch(doc)
	if match == nil {
		return []json.RawMessage{doc}
	}
	for item := range bytes.SplitSeq(doc, append([]byte("\n"), match[1]...)) {
		list.Items = append(list.Items, item)
	}
	return list.Items
}

const bom = "\ufeff"

// encodingOf recognises UTF-16 that has no byte-order mark by its zero bytes.
func encodingOf(text []byte) encoding.Encoding {
	switch {
	case len(text) < 2:
	case text[0] == 0 && text[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case text[0] != 0 && text[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\.`)

// yamlEscape rewrites the two JSON escapes that the YAML parser lacks: a slash
// and a surrogate pair.
func yamlEscape(escape []byte) []byte {
	var s string
	if (len(escape) == 2 && escape[1] != '/') || json.Unmarshal([]byte(`"`+string(escape)+`"`), &s) != nil {
		return escape
	}
	return []byte(s)
}

func positionOf(file string, text []byte, offset int) Position {
	before := text[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return Position{File: file, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1}
}

var (
	parserLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	oddIndent  = regexp.MustCompile("(?m)^ *[\t\u00a0]")
)

// slips are the marks that a merge, or copying from a page, leaves in a file.
var slips = []struct {
	mark    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`(?m)^(<<<<<<<) `), "has an unresolved merge conflict"},
	{regexp.MustCompile("(?m)^(```)"), "has a Markdown code fence; remove that line"},
	{regexp.MustCompile("(?m)^[ -]*[\\w./-]+:(\u00a0)"), "has a no-break space after a key; YAML needs a plain one"},
}

// syntaxProblem names the likely cause of a parser error. The parser often
// blames the line before a tab, and in words that do not mention it.
func syntaxProblem(file string, text []byte, err error) Problem {
	p := Problem{Position: Position{File: file}, Message: "is not valid YAML: " + parserLine.ReplaceAllString(err.Error(), "")}
	if m := parserLine.FindStringSubmatch(err.Error()); m != nil {
		p.Line, _ = strconv.Atoi(m[1])
	}
	for _, slip := range slips {
		if at := slip.mark.FindSubmatchIndex(text); at != nil {
			return Problem{Position: positionOf(file, text, at[2]), Message: slip.message}
		}
	}
	var syntax *json.SyntaxError
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte(`{"`)) && errors.As(json.Unmarshal(text, new(any)), &syntax) {
		return Problem{Position: positionOf(file, text, max(0, int(syntax.Offset)-1)), Message: "is not valid JSON: " + syntax.Error()}
	}
	offset := 0
	for n, line := range strings.SplitAfter(string(text), "\n") {
		if at := oddIndent.FindStringIndex(line); at != nil && n+2 >= p.Line {
			cause := "a no-break space"
			if line[at[1]-1] == '\t' {
				cause = "a tab"
			}
			indent := len(line) - len(strings.TrimLeft(line, " "))
			return Problem{Position: positionOf(file, text, offset+indent), Message: "is indented with " + cause + "; YAML needs plain spaces"}
		}
		offset += len(line)
	}
	return p
}

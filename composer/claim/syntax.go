package claim

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// This file puts words to a file that cannot be read. Nothing here changes what is read.

func (s section) problem(offset int, message string) Problem {
	return Problem{Position: Position{File: s.file, Line: s.line, Column: 1}.after(s.text[:offset]), Message: message}
}

// encodingProblem refuses text that is not UTF-8, in which kubectl would silently replace each bad byte.
func encodingProblem(file string, text []byte) Problems {
	whole := section{file: file, line: 1, text: text}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return Problems{whole.problem(at, "has a zero byte; save the file as UTF-8, or as UTF-16 with a byte-order mark")}
	}
	if _, valid, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
		return Problems{whole.problem(valid, "is not UTF-8; save the file as UTF-8")}
	}
	return nil
}

var textAfterSeparator = regexp.MustCompile(`(?m)^---[ \t]*([^\s#])`)

func separatorProblem(file string, text []byte) Problem {
	const message = "has text after ---, which kubectl refuses; move it to the next line"
	if at := textAfterSeparator.FindSubmatchIndex(text); at != nil {
		return section{file: file, line: 1, text: text}.problem(at[2], message)
	}
	return Problem{Position: Position{File: file}, Message: message}
}

var (
	parserLine = regexp.MustCompile(`^.*?yaml: (?:line (\d+): )?`)
	jsonStart  = regexp.MustCompile(`^\s*\{\s*"`)
	oddIndent  = regexp.MustCompile("(?m)^ *[\t\u00a0]")
)

// slips are the marks that a merge, joining files, or copying from a page leaves in a file.
var slips = []struct {
	mark    *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`(?m)^(<<<<<<<) `), "has an unresolved merge conflict"},
	{regexp.MustCompile("(?m)^(```)"), "has a Markdown code fence; remove that line"},
	{regexp.MustCompile("(?m)^[ -]*[\\w./-]+:(\u00a0)"), "has a no-break space after a key; YAML needs a plain one"},
	{regexp.MustCompile(`(?m)^[ \t]*(//) `), "has a // comment, which neither JSON nor YAML allows; remove it"},
	{regexp.MustCompile("\n(\ufeff)"), "has a byte-order mark inside it, as joined files do; remove that"},
}

// syntaxProblem names the likely cause of a parser error. The parser often
// blames the line before a tab, and in words that do not mention it.
func (s section) syntaxProblem(err error) Problem {
	for _, slip := range slips {
		if at := slip.mark.FindSubmatchIndex(s.text); at != nil {
			return s.problem(at[2], slip.message)
		}
	}
	var syntax *json.SyntaxError
	if jsonStart.Match(s.text) && errors.As(json.Unmarshal(s.text, new(any)), &syntax) {
		return s.problem(max(0, int(syntax.Offset)-1), "is not valid JSON: "+syntax.Error())
	}
	blamed := 1
	if m := parserLine.FindStringSubmatch(err.Error()); m != nil && m[1] != "" {
		blamed, _ = strconv.Atoi(m[1]) // It is all digits.
	}
	offset := 0
	for n, line := range strings.SplitAfter(string(s.text), "\n") {
		if at := oddIndent.FindStringIndex(line); at != nil && n+2 >= blamed {
			cause := "a no-break space"
			if line[at[1]-1] == '\t' {
				cause = "a tab"
			}
			indent := len(line) - len(strings.TrimLeft(line, " "))
			return s.problem(offset+indent, "is indented with "+cause+"; YAML needs plain spaces")
		}
		offset += len(line)
	}
	return Problem{Position: Position{File: s.file, Line: s.line + blamed - 1}, Message: "is not valid YAML: " + parserLine.ReplaceAllString(err.Error(), "")}
}

// Package page reads the code blocks of a page of the manual, for the tests that follow it.
package page

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A Block is a fenced code block. The comment <!-- file: PATH --> or <!-- append: PATH --> on the line above makes it
// a file that the reader saves, or adds to.
type Block struct {
	Language, Text string
	File           string
	Append         bool
	// Output is the text block that follows with nothing in between, if there is one.
	Output string
}

var fence = regexp.MustCompile("(?ms)^(?:<!-- (file|append): (\\S+) -->\n+)?```(\\w*)\n(.*?)^```")

var (
	output = regexp.MustCompile("(?ms)\\A\n+```text\n(.*?)^```")
	gap    = regexp.MustCompile(`\n|\.\.\.`)
)

// Blocks returns a page's code blocks, in order.
func Blocks(text string) []Block {
	var blocks []Block
	for _, at := range fence.FindAllStringIndex(text, -1) {
		m := fence.FindStringSubmatch(text[at[0]:at[1]])
		b := Block{Append: m[1] == "append", File: m[2], Language: m[3], Text: m[4]}
		if next := output.FindStringSubmatch(text[at[1]:]); next != nil {
			b.Output = next[1]
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// Match checks that the lines which a page shows are in what a command printed, in order. "..." stands for any text.
func Match(printed, shown string) error {
	for _, piece := range gap.Split(shown, -1) {
		var found bool
		if _, printed, found = strings.Cut(printed, strings.TrimSpace(piece)); !found {
			return fmt.Errorf("it does not print %q where the page does", piece)
		}
	}
	return nil
}

// Save writes a block that is a file into a folder. It does nothing for any other.
func (b Block) Save(dir string) error {
	if b.File == "" {
		return nil
	}
	path, mode := filepath.Join(dir, b.File), os.O_TRUNC
	if b.Append {
		mode = os.O_APPEND
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(b.Text)
	return errors.Join(err, f.Close())
}

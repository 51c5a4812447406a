// Package page reads the code blocks of a page of the manual, for the tests that follow it.
package page

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// A Block is a fenced code block. The comment <!-- file: PATH --> or <!-- append: PATH --> on the line above makes it
// a file that the reader saves, or adds to.
type Block struct {
	Language, Text string
	File           string
	Append         bool
}

var fence = regexp.MustCompile("(?ms)^(?:<!-- (file|append): (\\S+) -->\n+)?```(\\w*)\n(.*?)^```")

// Blocks returns a page's code blocks, in order.
func Blocks(text string) []Block {
	var blocks []Block
	for _, m := range fence.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, Block{Append: m[1] == "append", File: m[2], Language: m[3], Text: m[4]})
	}
	return blocks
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

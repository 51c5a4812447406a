package tools

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// An Upstream is a file or folder of another project, which no registry serves and this repository may not hold.
type Upstream struct {
	// Variable names the environment variable that holds its path, absolute or from the checkout's root.
	Variable string
	// Default is its name in ../shared/upstream, beside the checkout.
	Default string
	// Contents says what the path must hold, and where to get it.
	Contents string
}

// Path returns where it is. In a folder, each of the patterns must match a file.
func (u Upstream) Path(patterns ...string) (string, error) {
	path := cmp.Or(os.Getenv(u.Variable), filepath.Join("..", "shared", "upstream", u.Default))
	if !filepath.IsAbs(path) {
		path = filepath.Join(Root(), path)
	}
	for _, pattern := range append([]string{""}, patterns...) {
		if found, _ := filepath.Glob(filepath.Join(path, pattern)); len(found) == 0 {
			return "", fmt.Errorf("cannot find %s; set %s to %s", filepath.Join(path, pattern), u.Variable, u.Contents)
		}
	}
	return path, nil
}

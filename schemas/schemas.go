// Package schemas embeds the CUE package purlin.dev/std, which is both the
// library that catalogs import and the built-in catalog, and the Terraform
// modules behind its types.
package schemas

import (
	"embed"
	"io/fs"
)

//go:embed *.cue
var library embed.FS

//go:embed modules/*/*.tf
var modules embed.FS

// Library returns the files of purlin.dev/std.
func Library() fs.FS { return library }

// Modules returns the Terraform modules, one folder each.
func Modules() fs.FS {
	sub, err := fs.Sub(modules, "modules")
	if err != nil {
		panic(err) // Sub fails only on a malformed name.
	}
	return sub
}

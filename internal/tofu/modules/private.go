package modules

import (
	"io/fs"
	"regexp"
)

var (
	// local matches what Git and a local Terraform run leave beside a module. State and plans hold secrets.
	local = regexp.MustCompile(`^` + ScratchPrefix + `|^\.git$|^\.terraform$|\.tfstate($|\.)|(^|\.)tfplan$`)
	// settings matches where people keep their own values, and often their credentials.
	settings = regexp.MustCompile(`^\.env\.|\.env(rc)?$|\.tfvars(\.json)?$`)
	// loaded matches the settings that Terraform reads unasked. Without them a root module would do something else.
	loaded = regexp.MustCompile(`(^terraform|\.auto)\.tfvars(\.json)?$`)
)

// private reports whether a file or a folder of that name is never published.
func private(name string) bool {
	return local.MatchString(name) || settings.MatchString(name) && !loaded.MatchString(name)
}

// A Notice says what becomes of a file that may hold a secret.
type Notice struct{ Path, Message string }

// Notices lists the files that Files leaves out, and the variable files that it does not.
func Notices(fsys fs.FS) []Notice {
	var notices []Notice
	// Files reports what cannot be read.
	_ = fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case private(d.Name()) && d.IsDir():
			return fs.SkipDir
		case private(d.Name()):
			notices = append(notices, Notice{name, "is left out, as it may hold secrets; if the module reads it, rename it"})
		case loaded.MatchString(d.Name()):
			notices = append(notices, Notice{name, "is published, as Terraform reads it unasked"})
		}
		return nil
	})
	return notices
}

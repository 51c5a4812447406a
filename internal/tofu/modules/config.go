package modules

import (
	"io/fs"
	"regexp"
)

var (
	configFile   = regexp.MustCompile(`^([^.].*)\.(tf|tofu)(\.json)?$`)
	overrideFile = regexp.MustCompile(`(^|_)override\.(tf|tofu)(\.json)?$`)
)

// A ConfigFile is one of a module's configuration files.
type ConfigFile struct {
	Name string
	// Override says that its blocks are merged into those of the other files.
	Override bool
	// Shadowed says that only Terraform loads it: OpenTofu takes the .tofu file of the same name.
	Shadowed bool
}

// ConfigFiles lists those at the top of fsys as they are loaded, with the override files last.
// It returns none if there are only override files.
func ConfigFiles(fsys fs.FS) ([]ConfigFile, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return nil, err
	}
	var primary, overrides []ConfigFile
	for _, e := range entries {
		match := configFile.FindStringSubmatch(e.Name())
		if match == nil || e.IsDir() {
			continue
		}
		_, err := fs.Stat(fsys, match[1]+".tofu"+match[3])
		f := ConfigFile{Name: e.Name(), Override: overrideFile.MatchString(e.Name()), Shadowed: err == nil && match[2] == "tf"}
		if f.Override {
			overrides = append(overrides, f)
		} else {
			primary = append(primary, f)
		}
	}
	if len(primary) == 0 {
		return nil, nil
	}
	return append(primary, overrides...), nil
}

// PortableName returns the name under which both programs load a configuration file.
func PortableName(name string) string { return configFile.ReplaceAllString(name, "${1}.tf${3}") }

package importer

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Options says what to import, and where.
type Options struct {
	// Module and Catalog are folders.
	Module, Catalog string
	// Name is the name of the type.
	Name string
	// Only picks the variables that become parameters, by either spelling. If it is empty, the last import's choice
	// stands; "*" picks all.
	Only []string
	// Source and Path say where tofu-controller finds the module. They go into a new author's file, and default to
	// modules.Own and Name.
	Source, Path string
	// Force replaces a generated file that has been edited, after copying it aside.
	Force bool
}

// A Result says what an import wrote, by path.
type Result struct {
	Generated, Authored string
	// Created is set if the author's file is new.
	Created bool
	// Backup is the copy of an edited file that Force replaced.
	Backup string
	Notes  []Note
}

// ErrEdited is the cause of an import's failure when it would overwrite an edit to the generated file.
var ErrEdited = errors.New("it has been edited since it was generated")

var (
	typeName     = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*$`)
	checksumLine = regexp.MustCompile(`(?m)^// Checksum: (\w+)`)
	onlyLine     = regexp.MustCompile(`(?m)^// Only: (.*)$`)
)

// CheckName fails if no type can have the name.
func CheckName(name string) error {
	if !typeName.MatchString(name) {
		return fmt.Errorf("cannot name a type %q: use camelCase, such as redisCluster", name)
	}
	// CUE leaves files that end in _test.cue and _tool.cue out of a package.
	if name == "test" || name == "tool" {
		return fmt.Errorf("cannot name a type %q: CUE would ignore its files", name)
	}
	return nil
}

// Imported reports whether the catalog has a type of that name from an earlier import.
func Imported(catalog, name string) bool {
	_, err := os.Stat(generatedFile(catalog, name))
	return err == nil
}

func generatedFile(catalog, name string) string {
	return filepath.Join(catalog, "zz_generated_"+name+".cue")
}

// Import adds the module to the catalog as a type, or brings that type up to date.
func Import(o Options) (*Result, error) {
	if err := CheckName(o.Name); err != nil {
		return nil, err
	}
	m, err := ReadModule(o.Module)
	if err != nil {
		return nil, err
	}
	pkg, err := packageName(o.Catalog)
	if err != nil {
		return nil, fmt.Errorf("cannot read catalog %s: %w", o.Catalog, err)
	}
	r := &Result{Generated: generatedFile(o.Catalog, o.Name), Authored: filepath.Join(o.Catalog, "type_"+o.Name+".cue")}
	previous, err := os.ReadFile(r.Generated)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the last import: %w", err)
	}
	edited := len(previous) > 0 && !sealed(previous)
	if edited && !o.Force {
		return nil, fmt.Errorf("cannot replace %s: %w; move the edits to %s, then import with --force", r.Generated, ErrEdited, r.Authored)
	}
	only, err := selection(m, o.Only, previous)
	if err != nil {
		return nil, fmt.Errorf("cannot pick variables: %w", err)
	}
	body, notes, err := generate(m, pkg, o.Name, only)
	if err != nil {
		return nil, fmt.Errorf("cannot import module %s: %w", o.Module, err)
	}
	r.Notes = slices.Concat(notes, lostNulls(m, only), goneParameters(previous, body, o.Name, r.Authored))

	if edited {
		r.Backup = fmt.Sprintf("%s.%s.edited", r.Generated, checksum(previous)[:8])
		if err := os.WriteFile(r.Backup, previous, 0o644); err != nil {
			return nil, fmt.Errorf("cannot keep the edited file: %w", err)
		}
	}
	if err := os.WriteFile(r.Generated, seal(body, filepath.Base(r.Authored), only), 0o644); err != nil {
		return nil, fmt.Errorf("cannot write the type: %w", err)
	}
	if _, err := os.Lstat(r.Authored); errors.Is(err, fs.ErrNotExist) {
		r.Created = true
		text := fmt.Sprintf(authorsFile, pkg, label(o.Name), quote(cmp.Or(o.Source, modules.Own)), quote(cmp.Or(o.Path, o.Name)), filepath.Base(r.Generated))
		if err := os.WriteFile(r.Authored, []byte(text), 0o644); err != nil {
			return nil, fmt.Errorf("cannot write the type: %w", err)
		}
	}
	return r, nil
}

const authorsFile = `package %s

types: %s: {
	// The module source that the environment offers, and the module's folder in it.
	module: {source: %s, path: %s}

	// This file is yours: an import rewrites only %s.
	// Each example below goes inside these braces.
	//
	// Change a default, or give one:
	//	#defaults: memoryMb: 2048
	// Narrow a parameter:
	//	#params: memoryMb?: <=8192
	// Guard a parameter whose change would replace the resource:
	//	replaces: cidr: "Refuse"
	// Fix a variable, and import with --only to keep it from the parameters:
	//	#node: _
	//	vars: name: #node.cloudName
}
`

func packageName(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, e := range entries {
		// CUE ignores files that start with a dot or an underscore.
		if name := e.Name(); e.IsDir() || filepath.Ext(name) != ".cue" || name[0] == '.' || name[0] == '_' {
			continue
		}
		file, err := parser.ParseFile(filepath.Join(dir, e.Name()), nil, parser.PackageClauseOnly)
		if err != nil {
			return "", err
		}
		if name := file.PackageName(); name != "" {
			return name, nil
		}
	}
	return "", errors.New(`it has no CUE package; start one with "purlin catalog init"`)
}

// selection returns the variables to import, or nil for all.
func selection(m *Module, given []string, previous []byte) ([]string, error) {
	if slices.Contains(given, "*") {
		return nil, nil
	}
	if len(given) > 0 {
		return m.pick(given)
	}
	header, _, _ := bytes.Cut(previous, []byte("\npackage "))
	if match := onlyLine.FindSubmatch(header); match != nil {
		return append([]string{}, strings.Fields(string(match[1]))...), nil
	}
	return nil, nil
}

func seal(body []byte, authored string, only []string) []byte {
	header := "// Code generated by \"purlin catalog import\". DO NOT EDIT.\n// Your changes go in " + authored + ".\n"
	if only != nil {
		header += "// Only: " + strings.Join(only, " ") + "\n"
	}
	sum := checksum(append([]byte(header), body...))
	return append([]byte(header+"// Checksum: "+sum+"\n\n"), body...)
}

func sealed(text []byte) bool {
	at := checksumLine.FindSubmatchIndex(text)
	return at != nil && string(text[at[2]:at[3]]) == checksum(slices.Concat(text[:at[0]], text[at[1]:]))
}

// checksum ignores the width and kind of white space, which "cue fmt" and Git's line endings change.
func checksum(text []byte) string {
	sum := sha256.Sum256(bytes.Join(bytes.Fields(text), []byte(" ")))
	return fmt.Sprintf("%x", sum[:16])
}

// goneParameters warns of each parameter that the last import had and this one has not. Whatever the author's file
// says about one would keep it in the schema, with no variable behind it.
func goneParameters(previous, next []byte, name, authored string) []Note {
	if len(previous) == 0 {
		return nil
	}
	var notes []Note
	kept := parameters(next, name)
	for _, param := range parameters(previous, name) {
		if !slices.Contains(kept, param) {
			notes = append(notes, Note{authored, param, "is no longer a parameter; remove it from this file, and either remove it from claims " +
				"or declare its new name here with @var and @renamedFrom(" + param + ")"})
		}
	}
	return notes
}

// lostNulls names, in one note, the variables for which Terraform tells a null from the default. The API server
// drops a null from a claim, so there the two are the same.
func lostNulls(m *Module, only []string) []Note {
	var names []string
	var first hcl.Range
	for _, v := range m.Variables {
		nullable, _ := v.constant("nullable", cty.True) // Terraform reports one that is no boolean.
		f, err := newField(v, v.Name)
		if err != nil || f.fallback.IsNull() || nullable.RawEquals(cty.False) || only != nil && !slices.Contains(only, v.Name) {
			continue
		}
		names, first = append(names, v.Name), cmp.Or(first, v.at)
	}
	if len(names) == 0 {
		return nil
	}
	const shown = 3 // In a large module this is true of most variables.
	subject := strings.Join(names[:min(shown, len(names))], ", ")
	if len(names) > shown {
		subject += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return []Note{{position(first), subject, "a claim cannot pass null, and gets the default; if null means something to the module, give it another way to say so"}}
}

// parameters lists the parameters of a generated file, or none if an edit has broken it.
func parameters(text []byte, name string) []string {
	params := cuecontext.New().CompileBytes(text).LookupPath(cue.MakePath(cue.Str("types"), cue.Str(name), cue.Def("params")))
	fields, err := params.Fields(cue.Optional(true))
	if err != nil {
		return nil
	}
	var names []string
	for fields.Next() {
		names = append(names, fields.Selector().Unquoted())
	}
	return names
}

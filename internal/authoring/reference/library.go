package reference

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// LibraryFile is the path of the page on a catalog's own fields.
const LibraryFile = "catalog.md"

// authorDefinitions are those of the library that a catalog's author fills in or reads, in the page's order.
var authorDefinitions = []string{
	"#Catalog", "#Environment", "#Scopes", "#Exposure", "#TenantValue", "#Policy",
	"#Type", "#Output", "#Object", "#Kind", "#Statement", "#Identity", "#Account",
	"#AddOn", "#Workload", "#NetworkPolicies",
}

// A declaration is a field as the library's text has it. The page is made of text, not of evaluated
// values, since those have lost the names of the definitions that they refer to.
type declaration struct {
	path    []string
	mark    token.Token // The ? or ! after its name, if any.
	value   ast.Expr
	comment string
}

// Library returns the page for a catalog's authors, made of the comments in the library's files.
func Library(library fs.FS) ([]byte, error) {
	declared, err := declarations(library)
	if err != nil {
		return nil, fmt.Errorf("cannot read the library: %w", err)
	}
	p := newPage("Catalog reference")
	p.paragraph("These are the fields of a catalog, as the library `purlin.dev/std` defines them. " +
		"A field with `?` is optional, one with `!` is required, and `*` marks a default.")
	for _, name := range authorDefinitions {
		own := slices.DeleteFunc(slices.Clone(declared), func(d declaration) bool { return d.path[0] != name })
		if len(own) == 0 {
			return nil, fmt.Errorf("the library does not define %s", name)
		}
		p.definition(name, own)
	}
	return p.Bytes(), nil
}

// definition writes a table of fields. A comment of several paragraphs goes on under a heading of its own.
func (p *page) definition(name string, declared []declaration) {
	p.heading(code(name))
	var rows [][]string
	var long []declaration
	for _, d := range declared {
		if len(d.path) == 1 {
			p.paragraph(prose(d.comment))
			continue
		}
		first, rest, more := strings.Cut(d.comment, "\n\n")
		if first = prose(first); more {
			first += " More is below."
			long = append(long, declaration{path: d.path, comment: rest})
		}
		field := strings.Join(d.path[1:], ".")
		if d.mark != token.ILLEGAL {
			field += d.mark.String()
		}
		rows = append(rows, []string{code(field), constraint(d.value), first})
	}
	p.table([]string{"Field", "Value", "Description"}, rows)
	for _, d := range long {
		p.paragraph("### " + code(strings.Join(d.path, ".")))
		p.paragraph(prose(d.comment))
	}
}

// constraint returns a value on one line, or nothing if its fields have rows of their own.
func constraint(value ast.Expr) string {
	if len(commentedFields(value)) > 0 {
		return ""
	}
	text, _ := format.Node(value) // What has been parsed can be printed.
	line := sentences(string(text))
	if slices.Contains(authorDefinitions, line) {
		return fmt.Sprintf("[%s](#%s)", code(line), strings.ToLower(line[1:]))
	}
	return code(line)
}

// declarations returns the library's commented fields. Several files may add to one definition: the one that describes it comes first.
func declarations(library fs.FS) ([]declaration, error) {
	names, err := fs.Glob(library, "*.cue")
	if err != nil {
		return nil, err
	}
	var described, added []declaration
	for _, name := range names {
		text, err := fs.ReadFile(library, name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(name, text, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			field, ok := decl.(*ast.Field)
			if !ok {
				continue
			}
			if found := flatten(nil, field); len(found) > 0 && len(found[0].path) == 1 {
				described = append(described, found...)
			} else {
				added = append(added, found...)
			}
		}
	}
	return append(described, added...), nil
}

// flatten returns a field, if it has a comment, and those below it. As in CUE, the comment on `a: b: 1` is that of b.
func flatten(path []string, field *ast.Field) []declaration {
	d := declaration{path: slices.Clone(path), comment: commentOn(field)}
	for {
		name, _, err := ast.LabelName(field.Label)
		if err != nil {
			name = "<name>"
		} else {
			d.mark = field.Constraint
		}
		d.path, d.value = append(d.path, name), field.Value
		inner, ok := field.Value.(*ast.StructLit)
		if !ok || inner.Lbrace.IsValid() {
			break
		}
		field = inner.Elts[0].(*ast.Field) // Only `a: b: 1` makes a struct with no braces.
	}
	var found []declaration
	if d.comment != "" {
		found = append(found, d)
	}
	for _, child := range commentedFields(d.value) {
		found = append(found, flatten(d.path, child)...)
	}
	return found
}

// commentedFields returns those of a struct, of a list's items, or of the struct in `#Base & {...}`.
func commentedFields(value ast.Expr) []*ast.Field {
	var fields []*ast.Field
	switch v := value.(type) {
	case *ast.BinaryExpr:
		return commentedFields(v.Y)
	case *ast.Ellipsis:
		return commentedFields(v.Type)
	case *ast.ListLit:
		for _, item := range v.Elts {
			fields = append(fields, commentedFields(item)...)
		}
	case *ast.StructLit:
		for _, decl := range v.Elts {
			if field, ok := decl.(*ast.Field); ok && commentOn(field) != "" {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func commentOn(field *ast.Field) string {
	for _, group := range ast.Comments(field) {
		if group.Doc {
			return strings.TrimSpace(group.Text())
		}
	}
	return ""
}

package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
	"github.com/purlin-dev/purlin/composer/schema"
)

// walk describes a CUE schema as data. CUE's own OpenAPI encoder fails on a
// bounded default and loses pattern constraints, so this reads the value itself.
//
// A constraint that it cannot express is kept as text. For a type's parameters,
// CUE still checks it when the type is evaluated.
func walk(v cue.Value, depth int) (*schema.Schema, error) {
	if depth > claim.MaxDepth {
		return nil, faultAt(v, "nests without end; a claim's schema cannot be recursive")
	}
	s := &schema.Schema{Description: docOf(v)}
	branches := disjuncts(v)
	switch kind := v.IncompleteKind() &^ cue.NullKind; kind {
	case cue.BottomKind:
		// A list that must have items is in error until it has them.
		for _, b := range branches {
			if slices.ContainsFunc(conjuncts(b), func(c cue.Value) bool { return c.IncompleteKind() == cue.ListKind }) {
				return s, walkList(s, b, depth)
			}
		}
		// So is a struct with a condition on a field that has no value yet.
		if len(conditionsOf(v)) > 0 {
			return s, walkStruct(s, v, depth)
		}
		return nil, faultAt(v, "has no type; a parameter cannot be computed from a required one")
	case cue.StructKind:
		if d, marked := v.Default(); marked && len(branches) == 2 {
			// One alternative is the default, and the other the schema.
			if fmt.Sprint(branches[0]) == fmt.Sprint(d) && !branches[0].LookupPath(cue.MakePath(cue.AnyString)).Exists() {
				branches = branches[1:]
			}
			branches = branches[:1]
		}
		if len(branches) == 1 {
			return s, walkStruct(s, branches[0], depth)
		}
		return nil, unionFault(v)
	case cue.ListKind:
		last := len(branches) - 1
		if last > 0 {
			keepUnread(s, branches...)
		}
		return s, cmp.Or(refuseStructsIn(v, branches[:last], depth), walkList(s, branches[last], depth))
	case cue.IntKind | cue.StringKind:
		s.Type = schema.IntOrString
		if slices.ContainsFunc(branches, func(b cue.Value) bool { return !isBare(b) }) {
			keepUnread(s, branches...)
		}
	default:
		s.Type = scalarTypes[kind]
		if constrain(s, branches); s.Type == schema.Any && len(branches) > 1 {
			return s, cmp.Or(refuseStructsIn(v, branches, depth), refuseTextBounds(v, s))
		}
	}
	return s, refuseTextBounds(v, s)
}

var scalarTypes = map[cue.Kind]schema.Type{
	cue.StringKind: schema.String, cue.BoolKind: schema.Boolean, cue.IntKind: schema.Integer,
	cue.FloatKind: schema.Number, cue.NumberKind: schema.Number,
}

func walkStruct(s *schema.Schema, v cue.Value, depth int) error {
	s.Type, s.Fields = schema.Object, map[string]*schema.Schema{}
	it, err := v.Fields(cue.Optional(true), cue.Patterns(true))
	if err != nil && v.Err() == nil {
		return unionFault(v)
	}
	if err != nil {
		return plain(err)
	}
	var patterns []cue.Value
	for it.Next() {
		field, err := walk(it.Value(), depth+1)
		if err != nil {
			return err
		}
		switch it.Selector().ConstraintType() {
		case cue.PatternConstraint:
			s.Elem, patterns = field, append(patterns, it.Selector().Pattern())
			continue
		case cue.RequiredConstraint:
			field.Required = true
		case cue.OptionalConstraint:
		default:
			field.Default = defaultOf(it.Value(), field)
			field.Required = field.Default == nil && !defaultsToNull(it.Value())
		}
		name := it.Selector().Unquoted()
		if err := annotate(field, name, it.Value()); err != nil {
			return err
		}
		s.Fields[name] = field
		for _, a := range it.Value().Attributes(cue.FieldAttr) {
			if a.Name() == "oneOf" || a.Name() == "atMostOne" {
				s.Choice, s.ChoiceRequired = append(s.Choice, name), a.Name() == "oneOf"
			}
		}
	}
	if len(s.Fields) == 0 && s.Elem == nil && v.Allows(cue.AnyString) {
		s.Elem = &schema.Schema{}
	}
	if s.Keys, err = keysOf(v, patterns); err != nil {
		return err
	}
	return cmp.Or(refuseSharedVariable(v, s, depth), refuseSharedName(v, s), readRules(s, v))
}

// readRules keeps what a struct says about its fields together.
func readRules(s *schema.Schema, v cue.Value) error {
	for _, c := range conjuncts(v) {
		if len(disjuncts(c)) > 1 && !hasDefault(c) {
			return unionFault(v)
		}
		if op, _ := expr(c); op == cue.CallOp && c.Source() != nil {
			s.Unread = append(s.Unread, printed(c.Source()))
		}
	}
	for _, c := range conditionsOf(v) {
		if err := refuseConditional(v, c.Value, s); err != nil {
			return err
		}
		if !givesFixedDefaults(c, s) {
			s.Unread = append(s.Unread, printed(c))
		}
	}
	return nil
}

// givesFixedDefaults reports whether a loop, such as an imported type has, only gives defaults that are the
// same for every entry. It is then no rule: it refuses no value, and the fields' schemas show all that it does.
func givesFixedDefaults(c *ast.Comprehension, s *schema.Schema) bool {
	body, ok := c.Value.(*ast.StructLit)
	if _, isLoop := c.Clauses[0].(*ast.ForClause); !ok || !isLoop {
		return false
	}
	varying := append(s.FieldNames(), "#params", "#env", "#node")
	return !slices.ContainsFunc(body.Elts, func(d ast.Decl) bool { return !isOpenDefault(d) }) && !reads(c, varying)
}

func walkList(s *schema.Schema, v cue.Value, depth int) (err error) {
	s.Type, s.Elem = schema.Array, &schema.Schema{}
	for _, c := range conjuncts(v) {
		if err := constrainList(s, c, depth); err != nil {
			return err
		}
	}
	for _, c := range append(conjuncts(v), v) {
		if item := c.LookupPath(cue.MakePath(cue.AnyIndex)); item.Exists() {
			if s.Elem, err = walk(item, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// defaultOf returns what a regular field is when a claim leaves it out, or nil.
func defaultOf(v cue.Value, s *schema.Schema) any {
	d, marked := v.Default()
	if s.Type == schema.Object && !marked {
		for _, f := range s.Fields {
			if f.Required {
				return nil
			}
		}
		return map[string]any{}
	}
	return concrete(d)
}

func defaultsToNull(v cue.Value) bool {
	d, _ := v.Default()
	return d.IsNull()
}

// concrete returns v as encoding/json would decode it, or nil if v is not data.
func concrete(v cue.Value) any {
	var out any
	if text, err := v.MarshalJSON(); err != nil || json.Unmarshal(text, &out) != nil {
		return nil
	}
	return out
}

// disjuncts returns the alternatives of v other than null, or v if it has none.
func disjuncts(v cue.Value) []cue.Value {
	op, args := expr(v)
	if op != cue.OrOp {
		if op == cue.NoOp && len(args) == 1 {
			if _, marked := v.Default(); marked {
				return args // Expr has dropped a default that another alternative covers.
			}
		}
		return []cue.Value{v}
	}
	var all []cue.Value
	for _, a := range args {
		if a.IncompleteKind() != cue.NullKind {
			all = append(all, disjuncts(a)...)
		}
	}
	return all
}

func conjuncts(v cue.Value) []cue.Value {
	op, args := expr(v)
	if op != cue.AndOp {
		return []cue.Value{v}
	}
	var all []cue.Value
	for _, a := range args {
		all = append(all, conjuncts(a)...)
	}
	return all
}

// expr is Expr, seen through references.
func expr(v cue.Value) (cue.Op, []cue.Value) {
	op, args := v.Expr()
	if op == cue.SelectorOp {
		return cue.Dereference(v).Expr()
	}
	return op, args
}

var (
	attributes = []string{"var", "sensitive", "format", "keys", "refs", "oneOf", "atMostOne", "renamedFrom", "deprecated"}
	refLevels  = map[string]schema.Refs{"name": schema.NameRefs, "constant": schema.ConstantRefs, "": schema.PlainRefs, "sensitive": schema.SensitiveRefs, "env": schema.EnvRefs}
)

// annotate reads a field's attributes. @format and @refs on a list or a map
// apply to its elements.
func annotate(s *schema.Schema, name string, v cue.Value) error {
	leaf := s
	for leaf.Elem != nil && len(leaf.Fields) == 0 {
		leaf = leaf.Elem
	}
	for _, a := range v.Attributes(cue.FieldAttr) {
		arg := strings.Trim(a.Contents(), `" `)
		if (a.Name() == "format" || a.Name() == "keys") && !slices.Contains(schema.Formats(), arg) {
			return faultAt(v, "unknown format %q%s", arg, suggest.Hint(arg, schema.Formats()))
		}
		switch a.Name() {
		case "var":
			if s.Var != "" && s.Var != cmp.Or(arg, name) {
				return faultAt(v, "goes to both %s and %s; keep one @var, and set the other under vars", s.Var, cmp.Or(arg, name))
			}
			s.Var = cmp.Or(arg, name)
		case "sensitive":
			s.Sensitive = true
		case "format":
			leaf.Format = arg
		case "keys":
			s.KeyFormat = arg
		case "refs":
			if leaf.Refs = refLevels[arg]; leaf.Refs == schema.NoRefs {
				return faultAt(v, "@refs takes name, constant, sensitive, env or nothing")
			}
		default:
			// Other tools have attributes too, so only a near miss is an error.
			if near := suggest.Nearest(a.Name(), attributes); near != "" && near != a.Name() {
				return faultAt(v, "unknown attribute @%s; did you mean @%s?", a.Name(), near)
			}
		}
	}
	return readDeprecation(s, v)
}

// docOf returns the comment on a field, or else on the definition that it names.
func docOf(v cue.Value) string {
	docs := v.Doc()
	if len(docs) == 0 {
		docs = cue.Dereference(v).Doc()
	}
	return firstDoc(docs)
}

// typeDocOf returns the comment on a type, or else on a type that it names.
func typeDocOf(v cue.Value) string {
	doc := docOf(v)
	if op, parts := v.Expr(); op == cue.AndOp {
		for _, part := range parts {
			if from, at := part.ReferencePath(); doc == "" && strings.HasPrefix(at.String(), TypesScope+".") {
				doc = docOf(from.LookupPath(at))
			}
		}
	}
	return doc
}

// authorsDocOf returns the comment that a catalog's own files have on a field. It is for a field that a base
// definition declares too: every copy of the library has a comment there, which speaks to the catalog's author.
func authorsDocOf(v cue.Value) string {
	return firstDoc(slices.DeleteFunc(slices.Clone(v.Doc()), func(doc *ast.CommentGroup) bool {
		return strings.Contains(filepath.ToSlash(doc.Pos().Filename()), libraryDir)
	}))
}

func firstDoc(docs []*ast.CommentGroup) string {
	if len(docs) == 0 {
		return ""
	}
	return strings.Join(strings.Fields(docs[0].Text()), " ")
}

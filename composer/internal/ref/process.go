package ref

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// ProcessText is a command, an argument or the value of an env variable. Beside
// references it may hold $(NAME), which is another variable of the container.
// Directly before that shape too, $$ stands for one literal dollar.
type ProcessText []ProcessPart

// A ProcessPart is a variable or, if Variable is empty, the text between two.
type ProcessPart struct {
	Text     Text
	Variable string
}

var variable = regexp.MustCompile(`(\$+)\(([A-Za-z_][-\w]*)\)`)

// EnvOrder returns the names of a container's variables: sorted, except that each comes after those
// that it mentions, since the kubelet fills in only earlier ones.
func EnvOrder(env map[string]any) []string {
	var order []string
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		value, ok := env[name].(string)
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		for _, m := range variable.FindAllStringSubmatch(value, -1) {
			add(m[2])
		}
		order = append(order, name)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		add(name)
	}
	return order
}

// ParseProcess splits s at its variables. Any text parses.
func ParseProcess(s string) ProcessText {
	var b processBuilder
	for _, p := range Parse(s) {
		done := 0
		for _, m := range variable.FindAllStringSubmatchIndex(p.Literal, -1) {
			start, open, end := m[0], m[3], m[1]
			b.Literal(p.Literal[done : start+(open-start)/2])
			if done = open; (open-start)%2 == 1 {
				b.variable(p.Literal[m[4]:m[5]])
				done = end
			}
		}
		b.Add(Part{Literal: p.Literal[done:], Ref: p.Ref})
	}
	return b.end()
}

// With returns t with these variables replaced by their values.
func (t ProcessText) With(variables map[string]string) ProcessText {
	var b processBuilder
	for _, part := range t {
		if value, ok := variables[part.Variable]; ok {
			b.Literal(value)
		} else if part.Variable != "" {
			b.variable(part.Variable)
		}
		for _, p := range part.Text {
			b.Add(p)
		}
	}
	return b.end()
}

// Constant returns t as plain text, if it holds no variable and no reference.
func (t ProcessText) Constant() (string, bool) {
	switch {
	case len(t) == 0:
		return "", true
	case len(t) == 1 && len(t[0].Text) == 1 && t[0].Text[0].Ref == nil:
		return t[0].Text[0].Literal, true
	}
	return "", false
}

// ForKubelet returns the text that gives a process t, once its references are
// filled and the kubelet has expanded it.
func (t ProcessText) ForKubelet() string {
	var out Builder
	for i, part := range t {
		if part.Variable != "" {
			out.Literal("$(" + part.Variable + ")")
		}
		for j, p := range part.Text {
			if p.Ref != nil {
				out.Add(Part{Ref: &Ref{Path: p.Ref.Path, Filters: append(slices.Clip(p.Ref.Filters), Verbatim)}})
			} else {
				out.Literal(escapeDollars(p.Literal, i == len(t)-1 && j == len(part.Text)-1))
			}
		}
	}
	return out.Take().String()
}

var dollars = regexp.MustCompile(`(?s)\$+.?`)

// escapeDollars doubles each dollar that the kubelet would not pass on. It passes on
// one that stands alone, as in $HOME, but garbles a character after it that is not ASCII.
func escapeDollars(s string, last bool) string {
	return dollars.ReplaceAllStringFunc(s, func(run string) string {
		if run == "$" && last || len(run) == 2 && run[1] != '$' && run[1] != '(' && run[1] < utf8.RuneSelf {
			return run
		}
		return strings.ReplaceAll(run, "$", "$$")
	})
}

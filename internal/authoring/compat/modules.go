package compat

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/internal/authoring/probe"
	"github.com/purlin-dev/purlin/internal/tofu/modules"
)

// Modules returns a change for each module whose files differ, with the types and the
// claims that use it. Each side holds the files of its sources, by name. One that a side lacks is not compared.
func Modules(to *catalog.Catalog, before, after map[string][]modules.File, claims []*graph.Graph) []Change {
	var edited []string
	for name, files := range before {
		if next, ok := after[name]; ok {
			edited = append(edited, editedFiles(name, files, next)...)
		}
	}
	if len(edited) == 0 {
		return nil
	}
	slices.Sort(edited)
	users, files := usersOf(to, claims), map[string][]string{}
	for _, file := range edited {
		inside := false
		for module := range users {
			if rest, ok := strings.CutPrefix(file, module+"/"); ok {
				inside, files[module] = true, append(files[module], rest)
			}
		}
		if !inside {
			files[path.Dir(file)] = append(files[path.Dir(file)], path.Base(file))
		}
	}
	var changes []Change
	for _, module := range slices.Sorted(maps.Keys(files)) {
		use := "another module or a claim may use it"
		if len(users[module]) > 0 {
			use = "it is the module of " + strings.Join(users[module], ", ")
		}
		changes = append(changes, Change{Changing, module, fmt.Sprintf("is edited (%s); %s", strings.Join(files[module], ", "), use)})
	}
	return changes
}

// editedFiles returns those that are added, changed or removed, as SOURCE/PATH.
func editedFiles(source string, from, to []modules.File) []string {
	name := func(f modules.File) string { return path.Join(source, f.Path) }
	before, after := byName(from, name), byName(to, name)
	return slices.DeleteFunc(keys(before, after), func(name string) bool {
		was, is := before[name], after[name]
		return was.Path == is.Path && slices.Equal(was.Content, is.Content)
	})
}

// usersOf names the types and the entries that run each module, by SOURCE/PATH.
func usersOf(c *catalog.Catalog, claims []*graph.Graph) map[string][]string {
	users := map[string][]string{}
	add := func(n *graph.Node, user string) {
		if module := path.Join(n.Source.Key, n.Source.Path); module != "" && !slices.Contains(users[module], user) {
			users[module] = append(users[module], user)
		}
	}
	environments := environmentsOf(c)
	for _, t := range c.Types() {
		for _, name := range t.Environments {
			// A type for which no claim can be made up, such as module, shows only in the claims.
			if g, err := leastEntry(c, t, environments[name]); err == nil {
				add(g.Node(probe.Node), "the type "+t.Name)
			}
		}
	}
	for _, g := range claims {
		for _, n := range g.Nodes {
			add(n, n.ID+" in "+g.Namespace+"/"+g.Name)
		}
	}
	return users
}

package catalog

import "slices"

// RunnerSecrets returns the names of the Secrets that any environment gives its runners, sorted.
func (c *Catalog) RunnerSecrets() []string {
	var names []string
	for _, env := range c.environments {
		names = append(names, env.Runner.Secrets...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

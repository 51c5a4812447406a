package catalog

import "cmp"

// plainAlias finds a plain output that reads the same value as a sensitive one, and would put it in status.
func plainAlias(outputs map[string]typeOutput) (name, why string) {
	source := func(name string) string {
		o := outputs[name]
		if o.Secret.Name != "" {
			return o.Secret.Name + "/" + o.Secret.Key
		}
		return cmp.Or(o.Name, name)
	}
	names, sensitive := sortedKeys(outputs), map[string]string{}
	for _, name := range names {
		if outputs[name].Sensitive {
			sensitive[source(name)] = name
		}
	}
	for _, name := range names {
		if other, ok := sensitive[source(name)]; ok && !outputs[name].Sensitive {
			return name, "is the same value as the sensitive output " + other + "; mark it sensitive too, or remove it"
		}
	}
	return "", ""
}

package catalog

// An Environment describes one environment, as std.#Environment has it.
type Environment struct {
	Name       string         `json:"-"`
	Namespaces []string       `json:"namespaces"`
	Cluster    string         `json:"cluster"`
	Values     map[string]any `json:"values"`
	Defaults   map[string]any `json:"defaults"`
	Floor      struct {
		Approval       string `json:"approval"`
		DeletionPolicy string `json:"deletionPolicy"`
	} `json:"floor"`
	Policies []Policy          `json:"-"`
	Sources  map[string]Source `json:"sources"`
	Backend  string            `json:"backend"`
	Backends map[string]struct {
		HCL string `json:"hcl"`
	} `json:"backends"`
	Runner struct {
		ServiceAccountName string   `json:"serviceAccountName"`
		Secrets            []string `json:"secrets"`
	} `json:"runner"`
	Flux struct {
		ServiceAccountName string `json:"serviceAccountName"`
	} `json:"flux"`
}

// A Source is a Flux source that holds modules.
type Source struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Open      bool   `json:"open"`
}

// A Policy describes one rule of an environment.
type Policy struct {
	Name, Message string
	// Require holds CUE text for each scope, such as "workloads" or "types.bucket".
	Require map[string]string
}

// DescribeEnvironments describes the catalog's environments, by name.
func (c *Catalog) DescribeEnvironments() []Environment {
	var all []Environment
	for _, name := range c.Environments() {
		all = append(all, c.environments[name].describe())
	}
	return all
}

// EnvironmentOf describes the environment that Expand would use for a namespace.
func (c *Catalog) EnvironmentOf(namespace, named string) (Environment, error) {
	env, err := c.environmentOf(namespace, named)
	if err != nil {
		return Environment{}, err
	}
	return env.describe(), nil
}

func (e *environment) describe() Environment {
	d := Environment{Name: e.name}
	convert(e.settings, &d)
	for _, p := range e.policies {
		require := map[string]string{}
		for scope, v := range p.require {
			require[scope] = v.text
		}
		d.Policies = append(d.Policies, Policy{Name: p.name, Message: p.message, Require: require})
	}
	return d
}

package catalog

import "encoding/json"

// The types here are what CUE is given. schemas/input.cue describes the same to a catalog's author.
// A Composition carries the library that it was made with, so a field may be added, and never changed.

// Input is what every template gets: a std.#Input.
type Input struct {
	Claim       ClaimInput       `json:"claim"`
	Node        NodeInput        `json:"node"`
	Environment EnvironmentInput `json:"environment"`
}

// ClaimInput names the claim that a node belongs to.
type ClaimInput struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// NodeInput names a node and its objects.
type NodeInput struct {
	ID     string            `json:"id"`
	Key    string            `json:"key"`
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels"`
}

// EnvironmentInput is an environment's name, and some of its settings.
type EnvironmentInput struct {
	Name     string          `json:"name"`
	Values   json.RawMessage `json:"values,omitempty"`
	Routes   json.RawMessage `json:"routes,omitempty"`
	Expose   json.RawMessage `json:"expose,omitempty"`
	Metrics  json.RawMessage `json:"metrics,omitempty"`
	Pools    json.RawMessage `json:"pools,omitempty"`
	Runner   json.RawMessage `json:"runner,omitempty"`
	Sources  json.RawMessage `json:"sources,omitempty"`
	Backends json.RawMessage `json:"backends,omitempty"`
	Flux     json.RawMessage `json:"flux,omitempty"`

	// tenant names the values that a Namespace may set. It is known only while a catalog loads.
	tenant []string
}

// Input returns the environment with only the named settings, since CUE takes time for each.
func (e *Environment) Input(settings ...string) EnvironmentInput {
	s := map[string]json.RawMessage{}
	for _, name := range settings {
		s[name] = e.settings[name]
	}
	return EnvironmentInput{
		Name: e.Name, Values: s["values"], Routes: s["routes"], Runner: s["runner"], Sources: s["sources"], Backends: s["backends"], Flux: s["flux"],
		Expose: s["expose"], Metrics: s["metrics"], Pools: s["pools"],
	}
}

// SpecInput is the input of a template that takes an entry as it is: a std.#SpecInput.
type SpecInput struct {
	Input
	Spec map[string]any `json:"spec"`
}

// PodInput is the input of the service and job templates: a std.#PodInput.
type PodInput struct {
	Input
	// Spec holds each env as a list of [EnvVar], and files as one of [File].
	Spec map[string]any `json:"spec"`
	Role *Role          `json:"role,omitempty"`
	// Verified says that the claim has a job which verifies releases.
	Verified bool `json:"verified,omitempty"`
	// Peers selects the clusters that have the namespace.
	Peers map[string]any `json:"peers,omitempty"`
}

// A Role is the cloud identity of one workload.
type Role struct {
	// ID changes with the role, and may refer to the identity node's outputs.
	ID             string            `json:"id"`
	ServiceAccount string            `json:"serviceAccount"`
	Annotations    map[string]string `json:"annotations,omitempty"`
	PodLabels      map[string]string `json:"podLabels,omitempty"`
}

// Text is a value that a pod gets, sorted by how it must reach the pod.
type Text struct {
	Value *string `json:"value,omitempty"`
	// Bound refers to outputs.
	Bound string `json:"bound,omitempty"`
}

// An EnvVar is a std.#EnvVar.
type EnvVar struct {
	Name string `json:"name"`
	Text
	ValueFrom map[string]map[string]string `json:"valueFrom,omitempty"`
}

// A File is a std.#File.
type File struct {
	Path string `json:"path"`
	Key  string `json:"key"`
	Text
}

// ModuleInput is the input of the infra template: a std.#ModuleInput.
type ModuleInput struct {
	Input
	Module        *Module           `json:"module"`
	Vars          []Variable        `json:"vars"`
	SecretVars    map[string]string `json:"secretVars"`
	Outputs       []string          `json:"outputs"`
	OutputsSecret string            `json:"outputsSecret"`
	Observe       bool              `json:"observe"`
	State         State             `json:"state"`
}

// A Module says where a type's Terraform module is, and how to run it.
type Module struct {
	Source  string   `json:"source"`
	Path    string   `json:"path"`
	Chosen  bool     `json:"chosen"`
	Targets []string `json:"targets,omitempty"`
	Files   map[string]struct {
		Secret string `json:"secret"`
		Key    string `json:"key"`
	} `json:"files,omitempty"`
}

// A Variable is one of a module's.
type Variable struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// State is where a module keeps its state.
type State struct {
	Backend string `json:"backend"`
	Key     string `json:"key"`
	HCL     string `json:"hcl,omitempty"`
}

// TypeInput is what a type gets, as #params, #node and #env.
type TypeInput struct {
	Params map[string]any
	// Wired lists the parameters that come from outputs.
	Wired []string
	Node  TypeNode
	Env   EnvironmentInput
	// Labels go on each of its objects.
	Labels map[string]string
}

// TypeNode is a type's #node.
type TypeNode struct {
	Claim          string `json:"claim"`
	Namespace      string `json:"namespace"`
	Key            string `json:"key"`
	Name           string `json:"name"`
	CloudName      string `json:"cloudName"`
	DeletionPolicy string `json:"deletionPolicy"`
	ImportID       string `json:"importId,omitempty"`

	// Labels are those that the environment takes from the Namespace.
	Labels map[string]string `json:"labels,omitempty"`
}

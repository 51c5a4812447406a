package graph

// A Copy says that an object's data is that of another of its kind, which an output names.
type Copy struct {
	Node   string `json:"node"`
	Output string `json:"output"`
	// Reserved is a regular expression for the names that are the platform's, and that no claim may read.
	Reserved string `json:"reserved"`
}

// An Own is a Secret or a ConfigMap of a node, which its type offers to workloads by giving its name as an output.
type Own struct {
	Key  string `json:"key"`
	Kind string `json:"kind"`
}

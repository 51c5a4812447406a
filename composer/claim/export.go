package claim

// An Export tells the claims of other namespaces what they may have of a node.
type Export struct {
	Outputs    []string            `json:"outputs,omitempty" doc:"The outputs that they may refer to."`
	Access     map[string][]string `json:"access,omitempty" doc:"The levels of access that they may have, each with the outputs that it is made of."`
	ShortHosts []string            `json:"shortHosts,omitempty" doc:"Those outputs that are withheld, since they name a Service without its namespace."`
	Secret     string              `json:"secret" doc:"The Secret that holds the sensitive ones."`
	Objects    []ObjectRef         `json:"objects,omitempty" doc:"The objects that they hold a Usage on."`
}

// Labels of what is shared across namespaces.
const (
	// LabelExport marks the Secret in which an entry is exported.
	LabelExport = Group + "/export"
	// LabelOfNamespace marks a Usage of an object in another namespace, and names that.
	LabelOfNamespace = Group + "/of-namespace"
)

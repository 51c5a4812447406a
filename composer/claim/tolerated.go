package claim

// A Tolerated is a breach of a policy that the claim had before the policy came.
type Tolerated struct {
	Policy string `json:"policy" doc:"The policy's name."`
	Node   string `json:"node,omitempty" doc:"The node's stable id. A total of the claim has none."`
	Field  string `json:"field,omitempty" doc:"The field that breaks the policy."`
	Amount string `json:"amount,omitempty" doc:"The amount, where the policy bounds one. It may only move towards the bound."`
	Digest string `json:"digest,omitempty" doc:"A digest of any other value. That must stay as it is, or meet the policy."`
}

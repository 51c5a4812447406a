package claim

import "encoding/json"

// FromObject returns the claim in an AppWithInfra, as encoding/json decodes one.
func FromObject(o map[string]any) Claim {
	metadata, _ := o["metadata"].(map[string]any)
	var c Claim
	c.Name, _ = metadata["name"].(string)
	c.Namespace, _ = metadata["namespace"].(string)
	c.Spec, _ = o["spec"].(map[string]any)
	return c
}

// StatusOf returns the status of an AppWithInfra. Fields that cannot be read are left empty.
func StatusOf(o map[string]any) Status {
	var s Status
	if text, err := json.Marshal(o["status"]); err == nil {
		_ = json.Unmarshal(text, &s) // Unmarshal fills all that it can.
	}
	return s
}

// Object returns the status as encoding/json would decode it.
func (s Status) Object() map[string]any {
	var o map[string]any
	if text, err := json.Marshal(s); err == nil {
		_ = json.Unmarshal(text, &o) // The text was just encoded.
	}
	return o
}

package claim

import "reflect"

// FromObject returns the claim in an AppWithInfra, as encoding/json decodes one.
func FromObject(o map[string]any) Claim {
	var c Claim
	metadata, _ := o["metadata"].(map[string]any)
	c.Name, _ = metadata["name"].(string)
	c.Namespace, _ = metadata["namespace"].(string)
	c.Spec, _ = o["spec"].(map[string]any)
	return c
}

var statusConverter = converterFor(reflect.TypeFor[Status]())

// StatusOf returns the status of an AppWithInfra. Fields that cannot be read are left empty.
func StatusOf(o map[string]any) Status {
	var s Status
	statusConverter.read(o["status"], reflect.ValueOf(&s).Elem())
	return s
}

// Object returns the status as encoding/json would decode it.
func (s Status) Object() map[string]any {
	return statusConverter.write(reflect.ValueOf(&s).Elem()).(map[string]any)
}

package driver

// A Recorder is a Policy that remembers something on the objects that it has admitted.
type Recorder interface {
	// Note sets the policy's fields in the record of an object that is being released. was is nil for a new one.
	Note(v View, next, was *Object)
}

package plain

import "maps"

// A Lazy is an object that is decoded only as far as it is read. A call looks at little of most
// objects, and to build a map for each part of them would be most of its cost. It is not safe for concurrent use.
type Lazy interface {
	// Field returns plain data, another Lazy, or nil.
	Field(name string) any
	// Text returns a field that is a string, or else "".
	Text(name string) string
	// Whole returns the object as plain data. That is the same map each time, and Field sees what is changed in it.
	Whole() map[string]any
}

// Whole returns m as plain data: m itself, or a copy if any of its fields is Lazy.
func Whole(m map[string]any) map[string]any {
	whole, copied := m, false
	for key, value := range m {
		if lazy, ok := value.(Lazy); ok {
			if !copied {
				whole, copied = maps.Clone(m), true
			}
			whole[key] = lazy.Whole()
		}
	}
	return whole
}

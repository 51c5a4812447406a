package expand

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/internal/suggest"
	"github.com/purlin-dev/purlin/composer/resource"
)

// convert gives checked data a typed view. A field that a catalog's own schema
// has given another type is one that Go does not act on, and is left zero.
func convert(data, into any) { _ = json.Unmarshal(ref.Marshal(data), into) }

// object returns the map at a path, which is nil if there is none.
func object(m map[string]any, path ...string) map[string]any { return resource.Object(m).Map(path...) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// hint suggests one of a map's keys for an unknown word.
func hint[V any](word string, known map[string]V) string {
	return suggest.Hint(word, sortedKeys(known))
}

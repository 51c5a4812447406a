package function

import (
	"encoding/hex"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/purlin-dev/purlin/function/internal/wire"
	"github.com/purlin-dev/purlin/function/sandbox"
)

// knownInputs is well above the number of Composition revisions in use at once.
const knownInputs = 16

// An input is a step's input, once read.
type input struct {
	raw         map[string]any
	catalog     sandbox.Catalog
	environment string
	invalid     error
}

// inputs remembers recent inputs. Every call carries its whole catalog, and to
// compare that with a known one is many times cheaper than to hash or parse it.
type inputs struct {
	mu sync.Mutex
	// known has the newest first. It is replaced, and never changed.
	known []*input
}

var noInput = &input{}

func (s *inputs) read(raw map[string]any) *input {
	if len(raw) == 0 {
		return noInput
	}
	s.mu.Lock()
	known := s.known
	s.mu.Unlock()
	for _, in := range known {
		if reflect.DeepEqual(in.raw, raw) {
			return in
		}
	}
	in := newInput(raw)
	s.mu.Lock()
	defer s.mu.Unlock()
	if in.invalid == nil && !slices.ContainsFunc(s.known, func(k *input) bool { return reflect.DeepEqual(k.raw, raw) }) {
		s.known = slices.Concat([]*input{in}, s.known[:min(len(s.known), knownInputs-1)])
	}
	return in
}

func newInput(raw map[string]any) *input {
	parsed, err := readInput(raw)
	if err != nil {
		return &input{invalid: err}
	}
	in := &input{catalog: sandbox.Catalog{Files: parsed.Catalog}, environment: parsed.Environment}
	if parsed.Catalog != nil {
		files := make(map[string]any, len(parsed.Catalog))
		for name, text := range parsed.Catalog {
			files[name] = text
		}
		digest, _ := wire.Digest(files) // Strings that were decoded from JSON can be encoded.
		in.catalog.ID = hex.EncodeToString(digest[:])
	}
	// A copy, since raw's strings keep a whole request alive. readInput has made the same trip.
	text, _ := json.Marshal(raw)
	_ = json.Unmarshal(text, &in.raw)
	return in
}

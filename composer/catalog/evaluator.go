package catalog

import (
	"sync"

	"cuelang.org/go/cue"
)

// maxWear is how many bytes of output an evaluator gives before it is replaced.
// For some catalogs, CUE keeps up to 300 times as much reachable from the catalog's
// value, for good. A replacement costs as much as loading the whole catalog.
const maxWear = 512 << 10

// An evaluator is one evaluated copy of a catalog.
type evaluator struct {
	root cue.Value
	wear int
}

// evaluators lends each caller a copy of the catalog to itself. Nothing else
// may hold on to a cue.Value, or worn copies could not be collected.
type evaluators struct {
	files Files

	mu   sync.Mutex
	idle []*evaluator
}

// use calls fn with the value at a path. fn returns how much output it took.
func (es *evaluators) use(path cue.Path, fn func(v cue.Value) (wear int, err error)) error {
	e := es.take()
	if e == nil {
		root, err := build(es.files)
		if err != nil {
			return err
		}
		e = &evaluator{root: root}
	}
	wear, err := fn(e.root.LookupPath(path))
	if e.wear += wear; e.wear < maxWear {
		es.put(e)
	}
	return err
}

func (es *evaluators) take() *evaluator {
	es.mu.Lock()
	defer es.mu.Unlock()
	if len(es.idle) == 0 {
		return nil
	}
	last := len(es.idle) - 1
	e := es.idle[last]
	es.idle[last], es.idle = nil, es.idle[:last]
	return e
}

func (es *evaluators) put(e *evaluator) {
	es.mu.Lock()
	defer es.mu.Unlock()
	es.idle = append(es.idle, e)
}

// pathOf returns where v is, in a form that does not refer to v.
func pathOf(v cue.Value) cue.Path { return cue.ParsePath(v.Path().String()) }

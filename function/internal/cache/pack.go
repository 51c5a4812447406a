package cache

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/purlin-dev/purlin/composer/graph"
)

// A packed is a graph as compressed JSON.
type packed struct {
	zipped []byte
	// size is that of the JSON.
	size int
}

var (
	zippers = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
		return w
	}}
	unzippers = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func pack(g *graph.Graph) (packed, error) {
	var text, zipped bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false) // Revisions are digests of a graph's raw JSON.
	if err := enc.Encode(g); err != nil {
		return packed{}, err
	}
	w := zippers.Get().(*flate.Writer)
	defer zippers.Put(w)
	w.Reset(&zipped)
	size, err := w.Write(text.Bytes())
	err = errors.Join(err, w.Close())
	return packed{zipped: bytes.Clone(zipped.Bytes()), size: size}, err
}

func (p packed) unpack() (*graph.Graph, error) {
	r := unzippers.Get().(interface {
		io.Reader
		flate.Resetter
	})
	defer unzippers.Put(r)
	if err := r.Reset(bytes.NewReader(p.zipped), nil); err != nil {
		return nil, err
	}
	text := make([]byte, p.size)
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, err
	}
	var g graph.Graph
	return &g, json.Unmarshal(text, &g)
}

// unpackedBytes estimates the heap that the graph keeps alive once it is unpacked.
func (p packed) unpackedBytes() int { return 2 * p.size }

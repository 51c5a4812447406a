package engine

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
)

// A generated value counts only once the cluster has stored it. A draw goes
// nowhere but into its own Secret, and into no revision, so a response that is
// lost or repeated does no harm. That Secret is looked up by name before it is
// drawn, and is immutable, so of two draws that are both applied the first stays.

// generate returns the data of a generated Secret: what it has, or else a new draw.
func (b *binder) generate(from *graph.Object) map[string]any {
	if was := b.view.Existing(from.Ref); was != nil {
		return was.Data
	}
	entropy := b.view.req.Entropy
	if entropy == [len(entropy)]byte{} {
		b.stop = new(driver.Refusal("NoEntropy", "cannot generate its "+from.Ref.String()+", as the composer was given no entropy"))
		return nil
	}
	text := make(map[string]string, len(from.Generate))
	for name, r := range from.Generate {
		text[name] = draw(r, sha256.Sum256(fmt.Appendf(entropy[:], "%s/%s/%s", b.view.namespace, from.Ref.Name, name)))
	}
	return apiData(from.Ref.Kind, text)
}

func draw(r graph.Random, seed [32]byte) string {
	source, characters := rand.New(rand.NewChaCha8(seed)), r.Characters()
	value := make([]byte, r.Length)
	for i := range value {
		value[i] = characters[source.IntN(len(characters))]
	}
	return string(value)
}

// generatedValue returns a stored value, for a sibling Secret. Until there is
// one, the node is at a stage that sends only the generated Secrets.
func (b *binder) generatedValue(key, name string) ref.Value {
	o := b.view.Existing(driver.Secret(b.names[key]))
	if o == nil {
		return ref.String("")
	}
	value, _ := o.Live.SecretValue(name)
	b.salts = append(b.salts, o.Live.UID())
	return ref.String(value)
}

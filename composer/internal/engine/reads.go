package engine

import (
	"fmt"
	"unicode/utf8"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/digest"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// maxReadBytes leaves room in a Secret for the claim's own text.
const maxReadBytes = maxDataBytes - claim.MaxSpecBytes

// askForReads asks for the Secrets, ConfigMaps and sources that nodes read, behind a closed gate too.
// Crossplane answers only a few rounds of queries, and a gate that opens can take most of them.
func (v *view) askForReads() {
	ask := func(reads []graph.Read) {
		for _, r := range reads {
			v.Get(r.Ref())
		}
	}
	for _, n := range v.nodes {
		ask(n.Reads)
		if source := n.Source.Ref; source.Name != "" && len(n.Existing) == 0 && driver.Serves(v, source) {
			v.Get(source)
		}
		for _, name := range n.Secrets {
			v.Get(driver.Secret(name))
		}
		for i := range n.Objects {
			if ask(n.Objects[i].Checksums); n.Objects[i].Copy != nil {
				v.askForOriginal(&n.Objects[i])
			}
		}
	}
}

// source returns the object that a read names, or nil. A Secret's UID salts the name that it goes into.
func (b *binder) source(r graph.Read) resource.Object {
	o, answered := b.view.Get(r.Ref())
	switch {
	case b.stop != nil:
	case !answered:
		b.stop = &driver.Unanswered()[0]
	case r.Kind != "Secret" || o == nil:
	case isPlatforms(o):
		b.stop = new(driver.Refusal("InputRefused", fmt.Sprintf("cannot read %s, which Purlin or Terraform keeps; refer to an output, or to a Secret of your own", r.Ref())))
	default:
		b.salts = append(b.salts, o.UID())
	}
	return o
}

// checkSecrets holds the Secrets that a node's pods name to the rule for those that its text reads.
func (b *binder) checkSecrets() {
	for _, name := range b.node.Secrets {
		b.source(graph.Read{Kind: "Secret", Name: name})
	}
}

// isPlatforms tells a Secret that a claim may not read by its marks, where its name does not show it.
func isPlatforms(secret resource.Object) bool {
	return secret.Annotation(claim.AnnotationRecord) != "" || secret.Label("tfstate") == "true"
}

// read returns the value of a key, for text that refers to it.
func (b *binder) read(via ref.Ref) (ref.Value, bool) {
	if b.stop != nil {
		return nil, false
	}
	var r graph.Read
	r.Kind, r.Name, r.Key = via.Key()
	o := b.source(r)
	text, found := o.Get("data", r.Key).(string)
	if r.Kind == "Secret" {
		text, found = o.SecretValue(r.Key)
		b.view.secrets.all.Add(text)
	}
	value := ref.String(text)
	b.readBytes += len(via.Apply(value))
	switch {
	case b.stop != nil:
	case b.readBytes > maxReadBytes:
		b.stop = new(driver.Refusal(reasonTooLarge, fmt.Sprintf("copies more than %d KiB of Secrets and ConfigMaps into text; mount %s under volumes", maxReadBytes>>10, r.Ref())))
	case !utf8.ValidString(text) || o.Get("binaryData", r.Key) != nil:
		b.stop = new(driver.Refusal("InputRefused", fmt.Sprintf("cannot put the key %q of %s in text, since it is binary; mount it under volumes", r.Key, r.Ref())))
	case o == nil:
		b.stop = new(driver.Waiting("InputMissing", fmt.Sprintf("needs %s, which does not exist; create it", r.Ref())))
	case !found:
		b.stop = new(driver.Waiting("InputMissing", fmt.Sprintf("needs the key %q of %s, which has no such key; add it", r.Key, r.Ref())))
	}
	return value, b.stop == nil
}

// addChecksums adds an object's checksums to its text. What has gone keeps its last
// one, since the pods that run could not be replaced without it.
func (b *binder) addChecksums(from *graph.Object, text map[string]string) {
	for _, r := range from.Checksums {
		key, o := digest.Of(driver.DigestDigits, r.Kind, r.Name, r.Key), b.source(r)
		value := o.Get("data")
		if r.Key != "" {
			value = o.Get("data", r.Key)
		}
		switch last := b.node.Newest(from.Key); {
		case value != nil || o != nil && r.Key == "":
			text[key] = digest.Of(32, string(ref.Marshal(value)))
		case last != nil && last.Data[key] != nil:
			text[key], _ = last.Live.SecretValue(key)
			b.salts = append(b.salts, last.Live.UID())
		}
	}
}

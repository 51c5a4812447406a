package engine

import (
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purlin-dev/purlin/composer/graph"
	"github.com/purlin-dev/purlin/composer/internal/driver"
	"github.com/purlin-dev/purlin/composer/internal/ref"
	"github.com/purlin-dev/purlin/composer/resource"
)

// originalOf returns the object that a copy is made from: one that its entry offers, or else one to
// ask for by name. An output can be any text, so such a name must be one that the claim could have written.
func (v *view) originalOf(o *graph.Object) (offered resource.Object, read graph.Read, stop *driver.Finding) {
	c, kind := o.Copy, o.Ref.Kind
	value := v.byID[c.Node].Current.Values[c.Output]
	read = graph.Read{Kind: kind, Name: ref.AsText(value.JSON)}
	refuse := func(reason, why string) *driver.Finding {
		return new(driver.Refusal(reason, fmt.Sprintf("cannot take the output %q of %s for the name of a %s, since %s", c.Output, c.Node, kind, why)))
	}
	switch reserved, err := regexp.MatchString(c.Reserved, read.Name); {
	case value.JSON == nil:
		stop = refuse("OutputMissing", "it has no value")
	case value.Sensitive:
		stop = refuse("SensitiveOutput", "it is sensitive; use it in env or files")
	case value.Own != nil:
		offered = value.Own.Live
	case value.JSON[0] != '"' || len(validation.IsDNS1123Subdomain(read.Name)) > 0:
		stop = refuse("InputRefused", "it is no such name; use an output that is")
	case reserved || err != nil:
		stop = refuse("InputRefused", read.Name+" is the platform's own; use another output")
	}
	return offered, read, stop
}

// askForOriginal is askForReads, for a copy.
func (v *view) askForOriginal(o *graph.Object) {
	if offered, read, stop := v.originalOf(o); offered == nil && stop == nil {
		v.Get(read.Ref())
	}
}

// addCopy adds the data of a copy's original to its text.
func (b *binder) addCopy(from *graph.Object, text map[string]string) {
	if from.Copy == nil || b.stop != nil {
		return
	}
	original, read, stop := b.view.originalOf(from)
	switch {
	case stop != nil:
		b.stop = stop
	case original == nil:
		original = b.source(read)
	case b.inSecret:
		b.salts = append(b.salts, original.UID())
	}
	switch {
	case b.stop != nil:
		return
	case original == nil:
		b.stop = new(driver.Waiting("InputMissing", fmt.Sprintf("needs %s, which %s names and which does not exist; see why its controller has not made it", read.Ref(), from.Copy.Node)))
	case len(original.Map("binaryData")) > 0:
		b.stop = new(driver.Refusal("InputRefused", fmt.Sprintf("cannot copy %s, which has binaryData; mount it by its name", read.Ref())))
	}
	for key := range original.Map("data") {
		if text[key] = original.Text("data", key); b.inSecret {
			text[key], _ = original.SecretValue(key)
			b.view.secrets.all.Add(text[key])
		}
	}
}

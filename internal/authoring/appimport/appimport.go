// Package appimport turns an app's rendered manifests, Compose file or Score file into a claim.
//
// Each format fills a draft from a tree of fields that remember being read, so whatever a format does not
// know is listed without anyone having thought of it. The steps that follow are the same for all: servers become
// infra entries, host names become addresses, secrets leave the text, and what vet refuses is taken out.
package appimport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/purlin-dev/purlin/composer/claim"
	"github.com/purlin-dev/purlin/composer/redact"
	"github.com/purlin-dev/purlin/internal/preview/claimfile"
)

// A Source is the text to import.
type Source struct {
	Text []byte
	// Dir is where the files that it names are.
	Dir string
	// Variables are the values of a Compose file's ${NAME}, over those of .env.
	Variables map[string]string
}

// Options say what claim to make.
type Options struct {
	// Name is the claim's. It defaults to that of the project, the release or the app.
	Name string
	// App names the workload that becomes the app. It defaults to the one that is reached from outside.
	App string
	// Reader judges the claim, as vet does.
	Reader claimfile.Reader
}

// A Note is one thing that was left out or changed.
type Note struct {
	// Place is in the source or, if it starts with spec, in the claim.
	Place, Message string
}

func (n Note) String() string { return redact.Escaped(n.Place + ": " + n.Message) }

// A Result is a claim, and how it differs from its source.
type Result struct {
	Claim []byte
	Notes []Note
	// Problems are those that leaving a field out cannot fix, such as a policy's demand for one.
	Problems claim.Problems
}

// A format is one kind of source.
type format struct {
	matches func(document *field) bool
	read    func(context.Context, *draft, Source, []*field) error
}

var formats = []format{{isScore, readScore}, {isManifest, readManifests}, {isCompose, readCompose}}

// Import makes a claim of a source, whose format it tells from its content.
func Import(ctx context.Context, s Source, o Options) (Result, error) {
	documents, err := parse(s.Text)
	if err != nil {
		return Result{}, err
	}
	i := slices.IndexFunc(formats, func(f format) bool { return slices.ContainsFunc(documents, f.matches) })
	if i < 0 {
		return Result{}, errors.New("it holds no Kubernetes objects, Compose services or Score workload; render a chart first, with helm template")
	}
	d := &draft{infra: object{}, secretValues: map[string]bool{}}
	if err := formats[i].read(ctx, d, s, documents); err != nil {
		return Result{}, err
	}
	if len(d.workloads) == 0 {
		return Result{}, errors.New("it has no workload that a claim can run, such as a Deployment, a StatefulSet, a Job or a CronJob")
	}
	d.findSecrets()
	d.replaceServers(o.App)
	app, err := d.chooseApp(o.App)
	if err != nil {
		return Result{}, err
	}
	d.name = cmp.Or(o.Name, keyOf(cmp.Or(d.name, app.name)))
	d.assignKeys(app)
	d.wireServers()
	d.linkHosts()
	d.hideSecrets()
	d.noteUnread()
	return d.vet(o.Reader)
}

// parse returns the documents of a stream, with the items of a List in its place.
func parse(text []byte) ([]*field, error) {
	var documents []*field
	decoder := kyaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for n := 1; ; n++ {
		var value jsonValue
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d is not YAML: %w", n, err)
		}
		document := newField(fmt.Sprintf("document %d", n), "", value.any)
		if document.get("kind").peek() == "List" {
			documents = append(documents, document.get("items").list()...)
		} else if value.any != nil {
			documents = append(documents, document)
		}
	}
}

// A jsonValue keeps whole numbers whole.
type jsonValue struct{ any }

func (v *jsonValue) UnmarshalJSON(text []byte) error { return kjson.Unmarshal(text, &v.any) }

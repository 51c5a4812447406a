package wire

import (
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/resource"
)

// A Request is what Purlin reads of a RunFunctionRequest. Its strings may be
// parts of one string that holds the whole request: clone any that is kept.
type Request struct {
	Tag string
	// AnswersSchemas says that Crossplane can be asked whether a kind is installed.
	AnswersSchemas bool

	// Claim, Observed and Answers are those of a composer.Request. Each entry of
	// an object's managedFields has only its manager and its time. All but the claim may have lazy fields.
	Claim    resource.Object
	Observed map[string]resource.Object
	Answers  resource.Answers
	Input    map[string]any

	// Desired and Context come from earlier steps of the pipeline.
	Desired *fnv1.State
	Context *structpb.Struct
}

// FromMessage reads a request the plain way.
func FromMessage(m *fnv1.RunFunctionRequest) *Request {
	r := &Request{
		Tag:            m.GetMeta().GetTag(),
		AnswersSchemas: slices.Contains(m.GetMeta().GetCapabilities(), fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS),
		Claim:          objectOf(m.GetObserved().GetComposite()),
		Observed:       make(map[string]resource.Object, len(m.GetObserved().GetResources())),
		Answers:        make(resource.Answers, len(m.GetRequiredResources())),
		Input:          m.GetInput().AsMap(),
		Desired:        m.GetDesired(),
		Context:        m.GetContext(),
	}
	for key, o := range m.GetObserved().GetResources() {
		r.Observed[key] = objectOf(o)
	}
	for key, found := range m.GetRequiredResources() {
		r.Answers[key] = nil
		for _, o := range found.GetItems() {
			r.Answers[key] = append(r.Answers[key], objectOf(o))
		}
	}
	for key, s := range m.GetRequiredSchemas() {
		fields := s.GetOpenapiV3().GetFields()
		r.Answers[key] = schemaAnswer(len(fields) > 0, fields["properties"].GetStructValue().GetFields()["status"].GetKind() != nil)
	}
	return r
}

func objectOf(r *fnv1.Resource) resource.Object {
	o := resource.Object(r.GetResource().AsMap())
	trimManagers(o.Map("metadata"))
	return o
}

func trimManagers(metadata resource.Object) {
	for _, entry := range metadata.List("managedFields") {
		maps.DeleteFunc(entry, func(field string, _ any) bool { return !readOfManager(field) })
	}
}

// readOfManager reports whether the composer reads a field of an entry of managedFields.
func readOfManager(field string) bool {
	return field == "manager" || field == "time" || field == "subresource"
}

// schemaAnswer is all that the composer reads of a schema.
func schemaAnswer(installed, hasStatus bool) []resource.Object {
	if !installed {
		return nil
	}
	if hasStatus {
		return []resource.Object{{"properties": map[string]any{"status": map[string]any{}}}}
	}
	return []resource.Object{{}}
}

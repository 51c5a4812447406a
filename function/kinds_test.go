package function

import (
	"maps"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
)

func TestAnInstalledKindsSchemaIsAskedForOnceAMinute(t *testing.T) {
	f := newFixture(t)
	now := f.now()
	f.now = func() time.Time { return now }
	answered, unanswered, missing := message(rollout()[0]), message(rollout()[0]), message(rollout()[0])
	unanswered.RequiredSchemas = nil
	for key := range maps.Keys(missing.GetRequiredSchemas()) {
		missing.RequiredSchemas[key] = &fnv1.Schema{}
	}
	asked := func(req *fnv1.RunFunctionRequest) map[string]*fnv1.SchemaSelector {
		return f.call(req).GetRequirements().GetSchemas()
	}

	f.Expect(asked(missing)).NotTo(BeEmpty())
	f.Expect(asked(unanswered)).NotTo(BeEmpty(), "a kind that is missing may come at any time")

	want := statusOf(f.call(answered))
	f.Expect(asked(answered)).NotTo(BeEmpty(), "the requirements of a reconcile must settle")
	f.Expect(asked(unanswered)).To(BeEmpty())
	f.Expect(statusOf(f.call(unanswered))).To(Equal(want))

	now = now.Add(kindsKeep)
	f.Expect(asked(unanswered)).NotTo(BeEmpty())
}

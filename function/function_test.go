package function

import (
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/catalog"
	"github.com/purlin-dev/purlin/composer/claim"
)

func TestSettledClaimIsReadyAndSilent(t *testing.T) {
	f := newFixture(t)
	rsp := f.call(settled())
	f.Expect(statusOf(rsp).Phase).To(Equal(claim.Ready))
	f.Expect(rsp.GetMeta().GetTag()).To(Equal("tag"))
	f.Expect(rsp.GetDesired().GetComposite().GetReady()).To(Equal(fnv1.Ready_READY_UNSPECIFIED))
	f.Expect(rsp.GetDesired().GetResources()).To(HaveEach(HaveField("Ready", fnv1.Ready_READY_TRUE)))
	f.Expect(rsp.GetConditions()).To(ConsistOf(HaveField("Status", fnv1.Status_STATUS_CONDITION_TRUE)))
	f.Expect(rsp.GetResults()).To(BeEmpty())
}

func TestStatusNamesTheCatalogsVersion(t *testing.T) {
	f := newFixture(t)
	for _, req := range []*fnv1.RunFunctionRequest{settled(), with(settled(), "spec", "nonsense", "1")} {
		req.Input = structOf(Input{APIVersion: InputAPIVersion, Kind: InputKind, Version: "v1.2.0"})
		f.Expect(statusOf(f.call(req)).CatalogVersion).To(Equal("v1.2.0"))
	}
}

func TestEarlierStepsPassThrough(t *testing.T) {
	for name, c := range map[string]struct {
		req           *fnv1.RunFunctionRequest
		earlier, want fnv1.Ready
	}{
		"an unready step keeps a ready claim unready": {settled(), fnv1.Ready_READY_FALSE, fnv1.Ready_READY_FALSE},
		"a ready step leaves a ready claim ready":     {settled(), fnv1.Ready_READY_TRUE, fnv1.Ready_READY_TRUE},
		"a ready step does not make a claim ready":    {message(rollout()[0]), fnv1.Ready_READY_TRUE, fnv1.Ready_READY_FALSE},
		"an invalid claim drops nothing of theirs":    {with(settled(), "spec", "nonsense", "1"), fnv1.Ready_READY_TRUE, fnv1.Ready_READY_FALSE},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			theirs := &fnv1.Resource{Resource: parse("kind: ConfigMap"), Ready: fnv1.Ready_READY_FALSE}
			c.req.Context = parse("from: before")
			c.req.Observed.Resources["dropped"] = &fnv1.Resource{Resource: parse("kind: ConfigMap")}
			c.req.Desired = &fnv1.State{
				Composite: &fnv1.Resource{Resource: parse("status: {theirs: 1}"), Ready: c.earlier, ConnectionDetails: map[string][]byte{"k": {1}}},
				Resources: map[string]*fnv1.Resource{"theirs": theirs},
			}
			before := proto.Clone(c.req)

			rsp := f.call(c.req)
			composite := rsp.GetDesired().GetComposite()
			f.Expect(proto.Equal(rsp.GetDesired().GetResources()["theirs"], theirs)).To(BeTrue())
			f.Expect(rsp.GetDesired().GetResources()).NotTo(HaveKey("dropped"))
			f.Expect(rsp.GetContext().AsMap()).To(HaveKeyWithValue("from", "before"))
			f.Expect(composite.GetResource().AsMap()["status"]).To(And(HaveKeyWithValue("theirs", 1.0), HaveKey("phase")))
			f.Expect(composite.GetConnectionDetails()).To(HaveKey("k"))
			f.Expect(composite.GetReady()).To(Equal(c.want))
			f.Expect(proto.Equal(c.req, before)).To(BeTrue(), "the request is unchanged")
		})
	}
}

func TestBadInputHoldsEverything(t *testing.T) {
	const head = "{apiVersion: " + InputAPIVersion + ", kind: Input, "
	for name, c := range map[string]struct {
		input *structpb.Struct
		want  string
	}{
		"another kind":           {parse("kind: Resources"), "it must be an Input of " + InputAPIVersion},
		"a misspelt field":       {parse(head + "catalogue: {}}"), `unknown field "catalogue"`},
		"a catalog that is text": {parse(head + "catalog: x}"), "cannot read the Composition's input"},
		"an empty catalog":       {parse(head + "catalog: {}}"), "it has no .cue files"},
		"a broken catalog":       {inputWith(catalog.Files{"a.cue": "package a\nx: {"}), "cannot load catalog: a.cue:2"},
		"a path that leaves":     {inputWith(catalog.Files{"../a.cue": "package a"}), "is not a path inside the catalog"},
	} {
		t.Run(name, func(t *testing.T) {
			req := settled()
			req.Input = c.input
			newFixture(t).expectHeld(req, c.want)
		})
	}
}

func TestBadClaimHoldsEverything(t *testing.T) {
	newFixture(t).expectHeld(with(settled(), "spec", "infra", "{assets: {bukket: {}}}"), `did you mean "bucket"?`)
}

func TestOtherKindIsRefused(t *testing.T) {
	f := newFixture(t)
	_, err := f.RunFunction(t.Context(), &fnv1.RunFunctionRequest{})
	f.Expect(status.Code(err)).To(Equal(codes.InvalidArgument))
}

func TestAKindIsAskedForBeforeItIsUsed(t *testing.T) {
	f := newFixture(t)
	req := message(rollout()[0])
	req.RequiredSchemas = nil
	rsp := f.call(req)
	f.Expect(statusOf(rsp).Phase).To(Equal(claim.Progressing))
	f.Expect(rsp.GetRequirements().GetSchemas()).NotTo(BeEmpty())
}

func TestPanicInExpansionHoldsEverything(t *testing.T) {
	f := newFixture(t)
	f.before = func() error { panic("hunter2") }
	f.expectHeld(settled(), "purlin failed to expand this claim")
	f.Expect(f.logged.String()).To(And(ContainSubstring("TestPanicInExpansion"), Not(ContainSubstring("hunter2"))))
}

func TestPanicElsewhereFailsOneCall(t *testing.T) {
	f := newFixture(t)
	clock := f.now
	f.now = func() time.Time { panic("hunter2") }
	_, err := f.RunFunction(t.Context(), settled())
	f.Expect(status.Code(err)).To(Equal(codes.Internal))
	f.Expect(err.Error() + f.logged.String()).NotTo(ContainSubstring("hunter2"))

	f.now = clock
	f.Expect(statusOf(f.call(settled())).Phase).To(Equal(claim.Ready))
}

// FuzzRunFunction mutates the text of a rollout's requests, which keeps more of them whole than mutating protobuf would.
func FuzzRunFunction(fuzz *testing.F) {
	for _, in := range rollout() {
		fuzz.Add(must(protojson.Marshal(message(in))))
	}
	f := newFixture(fuzz)
	fuzz.Fuzz(func(t *testing.T, text []byte) {
		var req fnv1.RunFunctionRequest
		if (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, &req) != nil {
			return
		}
		g := NewWithT(t)
		rsp, err := f.RunFunction(t.Context(), &req)
		if code := status.Code(err); code == codes.InvalidArgument || code == codes.FailedPrecondition {
			return
		}
		g.Expect(err).NotTo(HaveOccurred(), f.logged.String())
		g.Expect(f.logged.String()).To(BeEmpty())
		g.Expect(statusOf(rsp).Phase).NotTo(BeEmpty())
		g.Expect(rsp.GetResults()).NotTo(ContainElement(HaveField("Severity", fnv1.Severity_SEVERITY_FATAL)))
		g.Expect(proto.Marshal(rsp)).Error().NotTo(HaveOccurred())
		g.Expect(proto.Equal(must(f.RunFunction(t.Context(), &req)), rsp)).To(BeTrue(), "the same request gives the same response")
	})
}

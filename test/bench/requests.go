package main

import (
	"bytes"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/purlin-dev/purlin/composer/resource"
	"github.com/purlin-dev/purlin/test/bench/internal/workload"
)

// Text that variants replace, with other text of the same length.
const (
	markImage = "ghcr.io/acme/shop:2.0.000000"
	markEnv   = "EDIT_000000"
)

// same returns the one request for every call.
func same(req *fnv1.RunFunctionRequest) func(int) []byte {
	text := marshal(req)
	return func(int) []byte { return text }
}

// withClaim returns a request with a change to its claim.
func withClaim(req *fnv1.RunFunctionRequest, change func(resource.Object)) *fnv1.RunFunctionRequest {
	req = proto.CloneOf(req)
	o := req.GetObserved().GetComposite().GetResource().AsMap()
	change(o)
	req.Observed.Composite.Resource = workload.Struct(o)
	return req
}

func withImage(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionRequest {
	return withClaim(req, func(o resource.Object) { o.Set(markImage, "spec", "app", "image") })
}

// newImages returns another image for each call, which is an edit to one node.
func newImages(req *fnv1.RunFunctionRequest) func(int) []byte {
	text := marshal(withImage(req))
	return func(i int) []byte { return numbered(text, markImage, i) }
}

// newClaims returns a claim in another namespace for each call, so every node is new.
// Its app has a variable of its own, or CUE would evaluate only the first.
func newClaims(req *fnv1.RunFunctionRequest) func(int) []byte {
	text := marshal(withVariable(req))
	return func(i int) []byte { return numbered(numbered(text, markEnv, i), workload.Namespace, i+1) }
}

func withVariable(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionRequest {
	return withClaim(req, func(o resource.Object) { o.Set("yes", "spec", "app", "env", markEnv) })
}

// numbered writes n over the zeros at the end of each mark.
func numbered(text []byte, mark string, n int) []byte {
	stem := bytes.TrimRight([]byte(mark), "0")
	digits := len(mark) - len(stem)
	number := fmt.Sprintf("%0*d", digits, n)
	return bytes.ReplaceAll(text, []byte(mark), append(stem, number[len(number)-digits:]...))
}

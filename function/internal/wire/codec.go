package wire

import (
	"fmt"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// Codec is the lean way, for a gRPC server whose handlers take a *Request and
// return a *Response. It does not check the parts of a request that it skips,
// nor that strings are UTF-8, which their sender did.
type Codec struct{}

// Name is that of the codec that Codec stands in for.
func (Codec) Name() string { return "proto" }

// An Incoming is a Request that is decoded only once Admit, which is given its size, has returned.
type Incoming struct {
	Request
	Admit func(size int) error
}

// Unmarshal reads a RunFunctionRequest into a *Request or an *Incoming.
func (Codec) Unmarshal(data mem.BufferSlice, into any) error {
	if in, ok := into.(*Incoming); ok {
		if err := in.Admit(data.Len()); err != nil {
			return err
		}
		into = &in.Request
	}
	var whole strings.Builder
	whole.Grow(data.Len())
	for _, part := range data {
		whole.Write(part.ReadOnlyData())
	}
	r, ok := decode(whole.String())
	if !ok {
		var m fnv1.RunFunctionRequest
		if err := proto.Unmarshal(data.Materialize(), &m); err != nil {
			return fmt.Errorf("cannot read request: %w", err)
		}
		r = FromMessage(&m)
	}
	*into.(*Request) = *r
	return nil
}

// Marshal writes a *Response as a RunFunctionResponse.
func (Codec) Marshal(response any) (mem.BufferSlice, error) {
	e := newEncoder()
	if e.response(response.(*Response)); e.err != nil {
		defer e.release()
		return nil, fmt.Errorf("cannot encode response: %w", e.err)
	}
	return mem.BufferSlice{mem.NewBuffer(new(e.bytes()), loan{encoder: e})}, nil
}

// A loan gives an encoder back to its pool once gRPC has sent its bytes.
type loan struct {
	mem.NopBufferPool
	encoder *encoder
}

func (l loan) Put(*[]byte) { l.encoder.release() }

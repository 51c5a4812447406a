package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/purlin-dev/purlin/composer/plain"
	"github.com/purlin-dev/purlin/composer/resource"
)

// An encoder writes protobuf from the end to the start, so that the length of
// each message is known when its turn comes. The keys of a map are sorted, so
// equal plain data gives equal bytes.
type encoder struct {
	// buf ends in the size bytes that are written.
	buf  []byte
	size int
	// pending holds the sorted entries of the maps that are being written.
	pending []entry
	scratch []byte
	err     error
}

type entry struct {
	key   string
	value any
}

var (
	encoders = sync.Pool{New: func() any { return new(encoder) }}
	// spare outlasts collections. A large call causes enough of them to empty the pool, and the next would grow a buffer again.
	spare atomic.Pointer[encoder]
)

func newEncoder() *encoder {
	if e := spare.Swap(nil); e != nil {
		return e
	}
	return encoders.Get().(*encoder)
}

func (e *encoder) release() {
	const largestSpare = 4 << 20
	if e.size, e.err = 0, nil; len(e.buf) > largestSpare || !spare.CompareAndSwap(nil, e) {
		encoders.Put(e)
	}
}

func (e *encoder) bytes() []byte { return e.buf[len(e.buf)-e.size:] }

// Digest returns a hash of plain data, which does not depend on the order of keys.
func Digest(values ...any) ([sha256.Size]byte, error) {
	e := newEncoder()
	defer e.release()
	e.list(values)
	return sha256.Sum256(e.bytes()), e.err
}

// response writes Rest, and then a second desired state, which a reader merges with the first.
func (e *encoder) response(r *Response) {
	objects := make([]entry, 0, len(r.Objects))
	for key, o := range r.Objects {
		objects = append(objects, entry{key, o})
	}
	slices.SortFunc(objects, backwards)
	for _, o := range objects {
		end := e.size
		e.pair(tagReady, byte(fnv1.Ready_READY_TRUE))
		e.body(o.value.(resource.Object))
		e.wrap(tagValue, end)
		e.text(tagKey, o.key)
		e.wrap(tagResources, end)
	}
	end := e.size
	e.body(r.Claim)
	e.wrap(tagComposite, end)
	e.wrap(tagDesired, 0)
	e.message(r.Rest)
}

func backwards(a, b entry) int { return strings.Compare(b.key, a.key) }

// prepend returns the n bytes before those that are written.
func (e *encoder) prepend(n int) []byte {
	if e.size+n > len(e.buf) {
		e.grow(n)
	}
	e.size += n
	return e.buf[len(e.buf)-e.size:]
}

func (e *encoder) grow(n int) {
	buf := make([]byte, 2*(e.size+n))
	copy(buf[len(buf)-e.size:], e.bytes())
	e.buf = buf
}

func (e *encoder) pair(tag, value byte) {
	b := e.prepend(2)
	b[0], b[1] = tag, value
}

// wrap makes a field of all that was written since the size was end.
func (e *encoder) wrap(tag byte, end int) {
	size := uint64(e.size - end)
	if size < 1<<7 {
		e.pair(tag, byte(size))
		return
	}
	b := e.prepend(1 + protowire.SizeVarint(size))
	b[0] = tag
	binary.PutUvarint(b[1:], size)
}

func (e *encoder) text(tag byte, s string) {
	if !utf8.ValidString(s) {
		e.err = errors.New("a string is not valid UTF-8")
	}
	if len(s) < 1<<7 {
		b := e.prepend(2 + len(s))
		b[0], b[1] = tag, byte(len(s))
		copy(b[2:], s)
		return
	}
	end := e.size
	copy(e.prepend(len(s)), s)
	e.wrap(tag, end)
}

func (e *encoder) message(m proto.Message) {
	b, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	e.err = errors.Join(e.err, err)
	copy(e.prepend(len(b)), b)
}

func (e *encoder) body(o resource.Object) {
	end := e.size
	e.fields(o)
	e.wrap(tagBody, end)
}

func (e *encoder) fields(m map[string]any) {
	start := len(e.pending)
	for key, value := range m {
		e.pending = append(e.pending, entry{key, value})
	}
	slices.SortFunc(e.pending[start:], backwards)
	for i := start; i < start+len(m); i++ {
		end := e.size
		e.value(e.pending[i].value)
		e.wrap(tagValue, end)
		e.text(tagKey, e.pending[i].key)
		e.wrap(tagItem, end)
	}
	clear(e.pending[start:]) // A pooled encoder must not keep a request alive.
	e.pending = e.pending[:start]
}

func (e *encoder) list(items []any) {
	for _, item := range slices.Backward(items) {
		end := e.size
		e.value(item)
		e.wrap(tagItem, end)
	}
}

func (e *encoder) value(value any) {
	end := e.size
	switch v := value.(type) {
	case string:
		e.text(tagString, v)
	case map[string]any:
		e.fields(v)
		e.wrap(tagStruct, end)
	case *plain.Partial:
		e.partial(v)
		e.wrap(tagStruct, end)
	case plain.Lazy:
		e.value(v.Whole())
	case []any:
		e.list(v)
		e.wrap(tagList, end)
	case float64:
		b := e.prepend(9)
		b[0] = tagNumber
		binary.LittleEndian.PutUint64(b[1:], math.Float64bits(v))
	case bool:
		e.pair(tagBool, byte(protowire.EncodeBool(v)))
	case nil:
		e.pair(tagNull, 0)
	default:
		m, err := structpb.NewValue(v)
		e.err = errors.Join(e.err, err)
		e.message(m)
	}
}

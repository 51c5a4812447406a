package wire

import (
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/purlin-dev/purlin/composer/plain"
)

// partial writes the fields of a Struct in their order, and those that are JSON with no maps in between.
func (e *encoder) partial(p *plain.Partial) {
	fields, ok := p.Fields()
	if !ok {
		e.fields(p.Whole())
	}
	for i := len(fields) - 1; i >= 0; i-- {
		end := e.size
		if f := &fields[i]; f.JSON == "" {
			e.value(f.Value)
		} else {
			r := plain.NewReader(f.JSON)
			e.scratch = appendValue(e.scratch[:0], &r)
			copy(e.prepend(len(e.scratch)), e.scratch)
		}
		e.wrap(tagValue, end)
		e.text(tagKey, fields[i].Name)
		e.wrap(tagItem, end)
	}
}

// appendValue writes from the start to the end, since that is how JSON is read.
func appendValue(b []byte, r *plain.Reader) []byte {
	start := len(b)
	switch r.Peek() {
	case '"':
		return protowire.AppendString(append(b, tagString), r.Text())
	case '{':
		b = append(b, tagStruct, 0)
		for r.Open('{'); r.More('}'); {
			item := len(b)
			b = protowire.AppendString(append(b, tagItem, 0, tagKey), r.Key())
			b = setSize(appendField(b, tagValue, r), item)
		}
		return setSize(b, start)
	case '[':
		b = append(b, tagList, 0)
		for r.Open('['); r.More(']'); {
			b = appendField(b, tagItem, r)
		}
		return setSize(b, start)
	}
	switch v := r.Scalar().(type) {
	case float64:
		return binary.LittleEndian.AppendUint64(append(b, tagNumber), math.Float64bits(v))
	case bool:
		return append(b, tagBool, byte(protowire.EncodeBool(v)))
	}
	return append(b, tagNull, 0)
}

func appendField(b []byte, tag byte, r *plain.Reader) []byte {
	start := len(b)
	return setSize(appendValue(append(b, tag, 0), r), start)
}

// setSize ends the field that began at start, with a tag and one byte for its size.
func setSize(b []byte, start int) []byte {
	size := uint64(len(b) - start - 2)
	if size < 1<<7 {
		b[start+1] = byte(size)
		return b
	}
	var varint [binary.MaxVarintLen64]byte
	return slices.Replace(b, start+1, start+2, binary.AppendUvarint(varint[:0], size)...)
}

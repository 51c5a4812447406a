package wire

import (
	"errors"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// errDamaged is a panic, since a plain.Lazy cannot return it. That fails the call, which must not take the part for absent.
var errDamaged = errors.New("cannot read a part of the request")

// A lazy is a Struct that is still protobuf. It implements plain.Lazy.
type lazy struct {
	text  string
	at    place
	store *store
	// slots is nil until a field is asked for. whole takes its place, once there is one.
	slots []slot
	whole map[string]any
}

// A slot says where a field is. It holds no pointer, so the collector passes over it.
type slot struct {
	// hint tells most other names from the field's without a look at the text, which has often left the CPU's cache.
	hint, start uint32
	// kept counts from one into the store's values, once the field has been decoded.
	kept uint32
}

func hintOf(name string) uint32 {
	if name == "" {
		return 0
	}
	return uint32(len(name))<<16 | uint32(name[0])<<8 | uint32(name[len(name)-1])
}

// A store allocates for the lazies of one request, many at a time.
type store struct {
	lazies []lazy
	slots  []slot
	values []any
}

func take[T any](free *[]T, n, batch int) []T {
	if len(*free) < n || *free == nil {
		*free = make([]T, max(n, batch))
	}
	taken := (*free)[:n:n]
	*free = (*free)[n:]
	return taken
}

// lazily is value, but leaves a Struct as it is.
func (d *decoder) lazily(s string, at place) any {
	if s == "" || s[0] != tagStruct {
		return d.value(s, at, 0)
	}
	l := &take(&d.store.lazies, 1, 32)[0]
	l.text, l.at, l.store = d.only(s, tagStruct), at, d.store
	return l
}

func (l *lazy) Field(name string) any {
	if l.whole == nil {
		d := decoder{store: l.store}
		found, text := l.find(&d, name)
		if found != nil && found.kept == 0 {
			l.store.values = append(l.store.values, d.lazily(text, l.at.of(name)))
			found.kept = uint32(len(l.store.values))
		}
		switch {
		case d.odd:
		case found == nil:
			return nil
		default:
			return l.store.values[found.kept-1]
		}
	}
	return l.Whole()[name]
}

func (l *lazy) Text(name string) string {
	if l.whole == nil {
		var d decoder
		found, text := l.find(&d, name)
		if found == nil && !d.odd {
			return ""
		}
		if s := d.only(text, tagString); !d.odd {
			return s
		}
	}
	s, _ := l.Field(name).(string)
	return s
}

// find returns a field's slot and the text of its Value. Of two with one name, the last counts.
func (l *lazy) find(d *decoder, name string) (*slot, string) {
	if l.slots == nil {
		l.index(d)
	}
	hint := hintOf(name)
	for i := len(l.slots) - 1; i >= 0; i-- {
		if s := &l.slots[i]; s.hint == hint {
			if key, value, _ := d.item(l.text[s.start:]); key == name {
				return s, value
			}
		}
	}
	return nil, ""
}

// index leaves no slots if the text is odd, so that each look at it finds that again.
func (l *lazy) index(d *decoder) {
	slots := make([]slot, 0, 32)
	for rest := l.text; rest != ""; {
		start := uint32(len(l.text) - len(rest))
		var key string
		key, _, rest = d.item(rest)
		slots = append(slots, slot{hint: hintOf(key), start: start})
	}
	if !d.odd {
		l.slots = take(&l.store.slots, len(slots), 256)
		copy(l.slots, slots)
	}
}

func (l *lazy) Whole() map[string]any {
	if l.whole != nil {
		return l.whole
	}
	var d decoder
	whole := d.fields(l.text, l.at, 0)
	for _, s := range l.slots {
		if s.kept != 0 {
			name, _, _ := d.item(l.text[s.start:])
			if inner, ok := l.store.values[s.kept-1].(*lazy); ok && inner.whole != nil {
				whole[name] = inner.whole
			}
		}
	}
	if d.odd {
		var m structpb.Struct
		if proto.Unmarshal([]byte(l.text), &m) != nil {
			panic(errDamaged)
		}
		if whole = m.AsMap(); l.at == atMetadata {
			trimManagers(whole)
		}
	}
	l.whole = whole
	return whole
}

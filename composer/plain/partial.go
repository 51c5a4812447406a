package plain

// A Partial is a Lazy that can be changed. It keeps its fields in a list, which costs a fraction
// of a map to make and to encode, and those that came from JSON as that until they are read.
type Partial struct {
	fields []Field
	// whole takes their place, once it has been asked for.
	whole map[string]any
}

// A Field has either JSON that a Reader is known to understand, or else a value.
type Field struct {
	Name, JSON string
	Value      any
}

// Pairs returns an object with the given names and values in turn.
func Pairs(pairs ...any) *Partial {
	p := &Partial{fields: make([]Field, len(pairs)/2)}
	for i := range p.fields {
		p.fields[i] = Field{Name: pairs[2*i].(string), Value: pairs[2*i+1]}
	}
	return p
}

// partial reads any value, but only the names of an object's fields.
func (r *Reader) partial() any {
	if r.Peek() != '{' {
		return r.value()
	}
	fields := make([]Field, 0, 32)
	for r.Open('{'); r.More('}'); {
		name := r.Key()
		start := r.rest
		r.skip()
		fields = append(fields, Field{Name: name, JSON: start[:len(start)-len(r.rest)]})
	}
	const spare = 3 // The composer sets a few more.
	return &Partial{fields: append(make([]Field, 0, len(fields)+spare), fields...)}
}

// Fields returns the fields in order, unless Whole has taken their place. Of two with one name, the last counts.
func (p *Partial) Fields() ([]Field, bool) { return p.fields, p.whole == nil }

func (p *Partial) find(name string) *Field {
	for i := len(p.fields) - 1; i >= 0; i-- {
		if p.fields[i].Name == name {
			return &p.fields[i]
		}
	}
	return nil
}

// Field implements Lazy.
func (p *Partial) Field(name string) any {
	f := p.find(name)
	if f == nil {
		return p.whole[name]
	}
	if f.JSON != "" {
		r := NewReader(f.JSON)
		f.JSON, f.Value = "", r.partial()
	}
	return f.Value
}

// Text implements Lazy.
func (p *Partial) Text(name string) string {
	if f := p.find(name); f != nil && f.JSON != "" {
		r := NewReader(f.JSON)
		return r.Text()
	}
	s, _ := p.Field(name).(string)
	return s
}

// Set adds a field, or replaces its value.
func (p *Partial) Set(name string, value any) {
	switch f := p.find(name); {
	case p.whole != nil:
		p.whole[name] = value
	case f != nil:
		f.JSON, f.Value = "", value
	default:
		p.fields = append(p.fields, Field{Name: name, Value: value})
	}
}

// Whole implements Lazy.
func (p *Partial) Whole() map[string]any {
	if p.whole != nil {
		return p.whole
	}
	whole := make(map[string]any, len(p.fields))
	for _, f := range p.fields {
		if lazy, ok := f.Value.(Lazy); ok {
			f.Value = lazy.Whole()
		} else if r := NewReader(f.JSON); f.JSON != "" {
			f.Value = r.value()
		}
		whole[f.Name] = f.Value
	}
	p.fields, p.whole = nil, whole
	return whole
}

// append is Append. It makes no map of values that are in the order of their names.
func (p *Partial) append(b []byte) []byte {
	for i, f := range p.fields {
		if f.JSON != "" || i > 0 && f.Name <= p.fields[i-1].Name {
			p.Whole()
			break
		}
	}
	if p.whole != nil {
		return Append(b, p.whole)
	}
	b = append(b, '{')
	for i, f := range p.fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = Append(append(AppendText(b, f.Name), ':'), f.Value)
	}
	return append(b, '}')
}

package schema

import (
	"fmt"
	"reflect"
)

// Widen drops each constraint and default of s that another form of the same schema does not share. It is a step of building s.
func (s *Schema) Widen(other *Schema) {
	if s == nil || other == nil {
		return
	}
	keepShared(&s.Required, other.Required)
	keepShared(&s.Default, other.Default)
	keepShared(&s.Enum, other.Enum)
	keepShared(&s.Min, other.Min)
	keepShared(&s.Max, other.Max)
	keepShared(&s.MinLength, other.MinLength)
	keepShared(&s.MaxLength, other.MaxLength)
	if fmt.Sprint(s.Patterns) != fmt.Sprint(other.Patterns) {
		s.Patterns = nil
	}
	s.Elem.Widen(other.Elem)
	for name, f := range s.Fields {
		f.Widen(other.Fields[name])
	}
}

func keepShared[T any](own *T, other T) {
	if !reflect.DeepEqual(*own, other) {
		*own = *new(T)
	}
}

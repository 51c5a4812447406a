package cache

import "reflect"

const (
	// slotBytes is an entry's share of the cache's own map.
	slotBytes = 192
	// A map has a header, and slots in groups that are never all full.
	mapHeaderBytes = 48
	mapGroupSlots  = 8
)

// weigh estimates the heap that an entry keeps alive. It goes by reflection, so
// that a field that is added to a graph is counted.
func weigh(e Entry) int {
	bytes := slotBytes + referenced(reflect.ValueOf(e.Graph))
	if e.Invalid != nil {
		bytes += len(e.Invalid.Error())
	}
	return bytes + bytes/8 // The allocator rounds sizes up.
}

// referenced returns the bytes that v points to.
func referenced(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer:
		if !v.IsNil() {
			return int(v.Type().Elem().Size()) + referenced(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += referenced(v.Field(i))
		}
	case reflect.Slice:
		bytes = v.Cap() * int(v.Type().Elem().Size())
		for i := range v.Len() {
			bytes += referenced(v.Index(i))
		}
	case reflect.Map:
		if !v.IsNil() {
			bytes = mapHeaderBytes + max(mapGroupSlots, v.Len()*3/2)*int(v.Type().Key().Size()+v.Type().Elem().Size())
		}
		for it := v.MapRange(); it.Next(); {
			bytes += referenced(it.Key()) + referenced(it.Value())
		}
	}
	return bytes
}

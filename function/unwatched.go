package function

import (
	"maps"

	"google.golang.org/protobuf/types/known/structpb"
)

// Crossplane 2.4 watches what a claim's last reconcile required, and sends that with the first call of the next. So
// what the first call lacks is not being watched: it is new, or a schema, or this Crossplane is older and watches no
// requirement at all. Only the context leads from that call to the last one, whose TTL counts.
const unwatchedKey = "fn.purlin.dev/unwatched"

func isUnwatched(context *structpb.Struct) bool { return context.GetFields()[unwatchedKey] != nil }

// passOn returns the context for a response. That of the last call is as earlier steps left it.
func passOn(context *structpb.Struct, answered bool) *structpb.Struct {
	if answered && !isUnwatched(context) {
		return context
	}
	fields := map[string]*structpb.Value{unwatchedKey: structpb.NewBoolValue(true)}
	maps.Copy(fields, context.GetFields())
	if answered {
		delete(fields, unwatchedKey)
	}
	return &structpb.Struct{Fields: fields}
}

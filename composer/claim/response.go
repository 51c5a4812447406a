package claim

// The size of the function's response. Expansion refuses a claim that can
// never fit, and the engine holds a release that does not fit yet, by the same estimate.
const (
	// MaxResponseBytes is gRPC's limit, which Crossplane cannot raise, less room for all that is not counted.
	// Past it every call would fail, and no edit could end that.
	MaxResponseBytes = 4<<20 - 128<<10
	// OverheadBytes is generous for an object's key and record, and for a node's status.
	OverheadBytes = 768
	// UsageBytes is a Usage between two objects with the longest names.
	UsageBytes = 1 << 10
)

// SentBytes estimates an object in a response, without its data: its manifest is there as text, and as a structure, which is larger.
func SentBytes(manifestBytes int) int { return OverheadBytes + manifestBytes*5/2 }

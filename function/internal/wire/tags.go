package wire

// The first byte of each field that the lean way knows: its number, from
// run_function.proto or struct.proto, and its wire type.
const (
	varint    = 0
	fixed64   = 1
	delimited = 2
	typeBits  = 3

	tagMeta              = 1<<typeBits | delimited // RunFunctionRequest
	tagObserved          = 2<<typeBits | delimited
	tagEarlier           = 3<<typeBits | delimited
	tagInput             = 4<<typeBits | delimited
	tagContext           = 5<<typeBits | delimited
	tagRequiredResources = 8<<typeBits | delimited
	tagRequiredSchemas   = 9<<typeBits | delimited

	tagDesired = 2<<typeBits | delimited // RunFunctionResponse

	tagComposite = 1<<typeBits | delimited // State
	tagResources = 2<<typeBits | delimited

	tagBody  = 1<<typeBits | delimited // Resource, Schema
	tagReady = 3<<typeBits | varint

	tagItem = 1<<typeBits | delimited // Resources, Struct, ListValue

	tagKey   = 1<<typeBits | delimited // an entry of any map
	tagValue = 2<<typeBits | delimited

	tagNull   = 1<<typeBits | varint // Value
	tagNumber = 2<<typeBits | fixed64
	tagString = 3<<typeBits | delimited
	tagBool   = 4<<typeBits | varint
	tagStruct = 5<<typeBits | delimited
	tagList   = 6<<typeBits | delimited
)

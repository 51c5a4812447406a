// Package wire moves a call between Crossplane's protobuf and the composer's maps.
//
// There are two ways. The plain one, FromMessage and Response.Message, goes
// through the generated types, and defines what is right. The lean one, Codec,
// reads and writes the bytes itself, because building a structpb.Value for each
// field of each object would be most of the cost of a call. It decodes an object
// only as far as that is read, and encodes what is still JSON without decoding
// it. Tests and fuzzing hold the lean way to the plain one.
package wire

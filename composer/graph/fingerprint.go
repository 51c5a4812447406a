package graph

import (
	"encoding/base64"
	"encoding/hex"

	"github.com/purlin-dev/purlin/composer/internal/digest"
)

// A Fingerprint holds a short key and a digest for each field of a claim that a policy could read. The status
// keeps that of the last valid claim, so that a policy which comes later can tell what an edit has changed.
// It is made of the claim and the catalog's defaults alone, which hold no sensitive value.
type Fingerprint string

// The lengths of a key and a digest, in base64. Two fields with one key only seem to change together.
const keyLength, digestLength = 4, 8

// FieldKey returns the key of a node's field. The claim's own fields have no node.
func FieldKey(stableID, field string) string { return short(keyLength, stableID, field) }

// FieldPrint returns the part of a fingerprint for one field, whose value is given as JSON.
func FieldPrint(stableID, field, value string) Fingerprint {
	return Fingerprint(FieldKey(stableID, field) + short(digestLength, stableID, field, value))
}

func short(length int, parts ...string) string {
	sum, _ := hex.DecodeString(digest.Of(length*3/2, parts...)) // A digest is hex.
	return base64.RawURLEncoding.EncodeToString(sum)
}

func (f Fingerprint) digests() map[string]Fingerprint {
	all := map[string]Fingerprint{}
	for ; len(f) >= keyLength+digestLength; f = f[keyLength+digestLength:] {
		all[string(f[:keyLength])] += f[keyLength : keyLength+digestLength]
	}
	return all
}

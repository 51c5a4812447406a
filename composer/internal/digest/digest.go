// Package digest makes the short hashes in names, revisions and tokens.
//
// Its results are stored in clusters. A change here renames objects and rolls
// every pod.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
)

// Of returns n hex digits of the SHA-256 of parts. Each part is framed by its
// length, so ("a-b", "c") and ("a", "b-c") differ.
func Of(n int, parts ...string) string {
	size := 0
	for _, p := range parts {
		size += len(p) + 4
	}
	const onStack = 2 << 10 // That holds most manifests.
	buf := slices.Grow(make([]byte, 0, onStack), size)
	for _, p := range parts {
		buf = append(binary.BigEndian.AppendUint32(buf, uint32(len(p))), p...)
	}
	sum := sha256.Sum256(buf)
	return hex.EncodeToString(sum[:(n+1)/2])[:n]
}

// Name returns stem-suffix, with the stem cut so that the whole fits in limit.
func Name(stem, suffix string, limit int) string {
	if room := limit - len(suffix) - 1; len(stem) > room {
		stem = strings.TrimRight(stem[:room], "-.")
	}
	return stem + "-" + suffix
}

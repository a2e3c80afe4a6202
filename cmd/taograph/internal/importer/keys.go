package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"
)

// The keys made here are stored, and an import that is run again has to arrive at the same ones,
// in any later release too. They come from what an edge holds, not from its place in a file, so
// rows may be added or reordered, and a second file does not overwrite the first.

const maxKeyBytes = 255

// contentKey is the key of a parallel edge that has no id.
func contentKey(t time.Time, props string) string {
	return digest(strconv.FormatInt(t.UnixMicro(), 10)+props, 8)
}

// copyKey tells an edge from so many earlier ones that are the same in every way.
func copyKey(key string, earlier int) string {
	if earlier == 0 {
		return key
	}
	return key + "-" + strconv.Itoa(earlier+1)
}

// idKey is the key of a parallel edge that has an id.
func idKey(id string) string {
	if len(id) > maxKeyBytes {
		return digest(id, 16)
	}
	return id
}

func digest(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}

package git

import (
	"crypto/sha1" //nolint:gosec // git's object IDs
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/go-git/go-git/v5/plumbing"
)

// ObjectID is a SHA-1 or SHA-256 object ID in raw bytes.
type ObjectID string

func (id ObjectID) String() string { return hex.EncodeToString([]byte(id)) }

// ParseObjectID returns "" unless text is a full ID in hexadecimal.
func ParseObjectID(text string) ObjectID {
	id, err := hex.DecodeString(text)
	if err != nil || len(id) != sha1.Size && len(id) != sha256.Size {
		return ""
	}
	return ObjectID(id)
}

// FormatObjectHeader returns the header that precedes an object's content.
func FormatObjectHeader(kind plumbing.ObjectType, size int) []byte {
	return fmt.Appendf(nil, "%s %d\x00", kind, size)
}

// NewHasher returns the hash function of a repository whose IDs have idSize bytes. go-git's hasher supports only SHA-1.
func NewHasher(idSize int) hash.Hash {
	if idSize == sha256.Size {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // git's object IDs
}

// NewObjectHasher returns a hash of idSize bytes that has consumed the object header.
func NewObjectHasher(idSize int, kind plumbing.ObjectType, size int) hash.Hash {
	hasher := NewHasher(idSize)
	hasher.Write(FormatObjectHeader(kind, size))
	return hasher
}

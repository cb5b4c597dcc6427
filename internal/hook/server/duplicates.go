package server

import (
	"crypto/sha256"
	"slices"
	"sync"
)

// maxRecentCalls must exceed the number of hook calls that can arrive between the two copies of one call.
const maxRecentCalls = 256

// duplicateFilter detects the copies of a call that an agent makes if several of its settings files and plugins have
// Ward's hooks. Copies have the same input and different sources. The same input from the same source is a new call.
type duplicateFilter struct {
	mu sync.Mutex
	// recent holds the latest calls, oldest first.
	recent []recentCall
}

type recentCall struct {
	inputDigest [sha256.Size]byte
	sources     []string
}

// isDuplicate records a call, and reports whether another source has already made it.
func (f *duplicateFilter) isDuplicate(input []byte, source string) bool {
	digest := sha256.Sum256(input)
	f.mu.Lock()
	defer f.mu.Unlock()
	for index, call := range f.recent {
		if call.inputDigest == digest && !slices.Contains(call.sources, source) {
			f.recent[index].sources = append(call.sources, source)
			return true
		}
	}
	f.recent = append(f.recent[max(0, len(f.recent)+1-maxRecentCalls):], recentCall{digest, []string{source}})
	return false
}

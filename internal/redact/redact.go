// Package redact masks secrets in text and JSON, before they reach a journal or a model.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Placeholder replaces each secret.
const Placeholder = "[masked]"

const (
	// minKnownSecretBytes prevents a dummy key such as "none" or "ollama" from masking ordinary words.
	minKnownSecretBytes = 8
	// maxPasses limits the work on text in which masking one secret exposes another.
	maxPasses = 8
)

// Masker masks secrets. It is safe for concurrent use.
type Masker struct {
	scanner      *scanner
	mutex        sync.RWMutex
	knownSecrets []string
	// credentialContents has the content of each credential file as a key.
	credentialContents sync.Map
}

// span is the byte range [start, end).
type span struct{ start, end int }

// New returns a Masker with the built-in rules.
func New() *Masker { return &Masker{scanner: getSharedScanner()} }

// AddSecret adds an exact value to mask from now on. It ignores values of under 8 bytes.
func (m *Masker) AddSecret(secret string) {
	secret = strings.TrimSpace(secret)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(secret) >= minKnownSecretBytes && !slices.Contains(m.knownSecrets, secret) {
		m.knownSecrets = append(m.knownSecrets, secret)
	}
}

// IsKnownSecret reports whether value was given to AddSecret.
func (m *Masker) IsKnownSecret(value string) bool {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return slices.Contains(m.knownSecrets, strings.TrimSpace(value))
}

// MaskText replaces each secret with Placeholder. It preserves line numbers and is idempotent.
func (m *Masker) MaskText(text string) string {
	for range maxPasses {
		masked := replaceSpans(text, findIgnoringColor(text, func(plain string) []span {
			return append(m.scanner.findSecrets(plain), m.findKnownSecrets(plain)...)
		}))
		if masked == text {
			break
		}
		text = masked
	}
	return text
}

func (m *Masker) findKnownSecrets(text string) []span {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	var found []span
	for _, secret := range m.knownSecrets {
		for from := 0; ; {
			offset := strings.Index(text[from:], secret)
			if offset < 0 {
				break
			}
			from += offset + len(secret)
			found = append(found, span{from - len(secret), from})
		}
	}
	return found
}

// replaceSpans writes one Placeholder for each group of overlapping spans, and preserves their newlines.
func replaceSpans(text string, secrets []span) string {
	if len(secrets) == 0 {
		return text
	}
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	out.Grow(len(text))
	copiedEnd := 0
	for i, secret := range secrets {
		if i == 0 || secret.start > copiedEnd {
			out.WriteString(text[copiedEnd:secret.start])
			out.WriteString(Placeholder)
			copiedEnd = secret.start
		}
		if secret.end > copiedEnd {
			out.WriteString(strings.Repeat("\n", strings.Count(text[copiedEnd:secret.end], "\n")))
			copiedEnd = secret.end
		}
	}
	out.WriteString(text[copiedEnd:])
	return out.String()
}

package ui

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	// CodeLifetime is how long a pairing code can be used.
	CodeLifetime    = 10 * time.Minute
	codeLength      = 8
	maxCodeAttempts = 5
)

// Pairing exchanges a short-lived code, which the user enters in a browser, for a key that authorizes writes.
type Pairing struct {
	// Dir has an empty file for each paired browser, named by the hash of its key.
	Dir string
	Now func() time.Time

	mu                sync.Mutex
	code              string
	expiresAt         time.Time
	remainingAttempts int
}

// NewCode returns a single-use code, and invalidates the previous one.
func (p *Pairing) NewCode() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.code, p.expiresAt, p.remainingAttempts = rand.Text()[:codeLength], p.Now().Add(CodeLifetime), maxCodeAttempts
	return p.code[:codeLength/2] + "-" + p.code[codeLength/2:]
}

// codeNormalizer removes separators, and maps digits that never occur in a code to the letters that they resemble.
var codeNormalizer = strings.NewReplacer("-", "", " ", "", "0", "O", "1", "I", "8", "B")

// Pair consumes code, and returns the browser's key.
func (p *Pairing) Pair(code string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isActive := p.remainingAttempts > 0 && p.Now().Before(p.expiresAt)
	p.remainingAttempts = max(0, p.remainingAttempts-1)
	if !isActive || subtle.ConstantTimeCompare([]byte(codeNormalizer.Replace(strings.ToUpper(code))), []byte(p.code)) != 1 {
		return "", newFailure(codeWrongCode, "that code is wrong, used or too old: get a new one from `ward ui --pair`")
	}
	p.remainingAttempts = 0
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return "", err
	}
	key := rand.Text()
	return key, os.WriteFile(p.getKeyPath(key), nil, 0o600)
}

// IsPaired reports whether the key is a paired browser's.
func (p *Pairing) IsPaired(key string) bool {
	_, err := os.Stat(p.getKeyPath(key))
	return err == nil
}

func (p *Pairing) getKeyPath(key string) string {
	return filepath.Join(p.Dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

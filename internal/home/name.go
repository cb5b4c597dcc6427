package home

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// EnsureHostName returns the host's name, which it generates and stores on first use: a laptop's hostname changes with its network.
func (d Dir) EnsureHostName() (string, error) {
	saved, err := os.ReadFile(d.Path("host"))
	if name := strings.TrimSpace(string(saved)); name != "" || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return name, err
	}
	machineName, _ := os.Hostname() // on error, the name is only the hash
	machineName, _, _ = strings.Cut(machineName, ".")
	name := buildObjectName(machineName, 3, rand.Text())
	return name, os.WriteFile(d.Path("host"), []byte(name+"\n"), 0o600)
}

// BuildSessionName is the name of the Session for an agent's own session id.
func BuildSessionName(host, agent, id string) string {
	return buildObjectName(agent, 5, host, agent, id)
}

// BuildWorkspaceName is the name of the Workspace for a directory, given by its absolute path.
func BuildWorkspaceName(host, dir string) string {
	return buildObjectName(filepath.Base(dir), 4, host, filepath.Clean(dir))
}

// buildObjectName returns a DNS label: the valid characters of hint, followed by a hash of identity.
func buildObjectName(hint string, hashBytes int, identity ...string) string {
	words := strings.FieldsFunc(strings.ToLower(hint), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(words, "-")
	sum := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return strings.TrimPrefix(fmt.Sprintf("%s-%x", strings.TrimSuffix(slug[:min(len(slug), 30)], "-"), sum[:hashBytes]), "-")
}

package git

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"wardcouncil.io/ward/internal/paths"
)

// ReadRemoteName returns the ParseRemoteName of origin, or else of the first remote by name, in the repository that contains dir.
// It is empty if there is no repository or no remote. It runs git only after a configuration file has changed.
func ReadRemoteName(dir string) (string, error) {
	root, err := findWorktreeRoot(dir)
	if root == "" {
		return "", err
	}
	metadata, err := ReadMetadata(root)
	if err != nil {
		return "", err
	}
	return metadata.findRemoteName(), nil
}

// findRemoteName uses the repository's own config file, and the effective configuration only if that yields no name.
// The name is the key of stored lessons and of consent, so one user's url.<base>.insteadOf for a mirror must not change it.
// For the same stability of stored keys, only the last insteadOf of each base applies in the first step.
func (m *Metadata) findRemoteName() string {
	ownFile := paths.ResolveSymlinks(filepath.Join(m.CommonDir, "config"))
	isOwnFile := map[string]bool{}
	var ownConfig Config
	for _, entry := range m.Config {
		if _, found := isOwnFile[entry.file]; !found {
			isOwnFile[entry.file] = paths.ResolveSymlinks(resolvePath(m.Root, entry.file)) == ownFile
		}
		if !isOwnFile[entry.file] {
			continue
		}
		if _, isRewrite := entry.matchSubsection("url", "insteadof"); isRewrite {
			ownConfig = slices.DeleteFunc(ownConfig, func(earlier configEntry) bool { return earlier.key == entry.key })
		}
		ownConfig = append(ownConfig, entry)
	}
	if name := ParseRemoteName(ownConfig.findRemoteURL()); name != "" {
		return name
	}
	return ParseRemoteName(m.Config.findRemoteURL())
}

// findRemoteURL returns the first url, or else pushurl, of origin, or else of the first remote by name.
func (c Config) findRemoteURL() string {
	urls := map[string]string{}
	for _, name := range []string{"url", "pushurl"} {
		for _, entry := range c {
			if remote, ok := entry.matchSubsection("remote", name); ok && urls[remote] == "" {
				urls[remote] = entry.value
			}
		}
	}
	for _, remote := range append([]string{"origin"}, slices.Sorted(maps.Keys(urls))...) {
		if url, found := urls[remote]; found {
			return c.rewriteURL(url)
		}
	}
	return ""
}

// rewriteURL applies the longest matching url.<base>.insteadOf.
func (c Config) rewriteURL(url string) string {
	rewritten, matchLength := url, 0
	for _, entry := range c {
		if base, ok := entry.matchSubsection("url", "insteadof"); ok && len(entry.value) > matchLength && strings.HasPrefix(url, entry.value) {
			rewritten, matchLength = base+url[len(entry.value):], len(entry.value)
		}
	}
	return rewritten
}

// matchSubsection returns the subsection if the key is section.<subsection>.name.
func (e configEntry) matchSubsection(section, name string) (string, bool) {
	rest, hasSection := strings.CutPrefix(e.key, section+".")
	subsection, hasName := strings.CutSuffix(rest, "."+name)
	return subsection, hasSection && hasName
}

// ParseRemoteName normalizes the SSH and HTTPS URLs of a repository to one name without credentials, such as
// github.com/acme/shop. It returns "" for a local path.
func ParseRemoteName(url string) string {
	endpoint, err := transport.NewEndpoint(url)
	if err != nil || endpoint.Host == "" {
		return ""
	}
	path, _, _ := strings.Cut(endpoint.Path, "?")
	path, _, _ = strings.Cut(path, "#")
	// Part of a password that contains a slash is parsed as the path.
	if strings.Contains(endpoint.Path, "@") {
		return ""
	}
	return strings.ToLower(endpoint.Host) + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

package sandbox

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	networkErrors = []string{
		"network is unreachable", "enetunreach", "eai_again", "temporary failure in name resolution", "could not resolve host", "couldn't resolve host",
		"unknownhostexception", "getaddrinfo enotfound", "nodename nor servname", "dial tcp: lookup ", "could not transfer artifact",
		"connect: permission denied", "connect: operation not permitted", "connect eacces", "connect eperm", "new connection: [errno 1",
		"urlopen error [errno 1", "bindexception: permission denied", "socketexception: operation not permitted", "in offline mode and the artifact",
	}
	readOnlyErrors   = []string{"read-only file system", "erofs"}
	permissionErrors = []string{"permission denied", "operation not permitted", "eacces", "eperm", "accessdeniedexception"}
	missingErrors    = []string{"no such file", "enoent", "nosuchfileexception", "not found", "does not exist", "cannot connect", "connection refused"}

	absolutePath = regexp.MustCompile(`(?:^|[\s'"(=:‘` + "`" + `])(/[^/\s][^\s'"():,;’` + "`" + `]+)`)
)

// ListDenials returns the lines of a command's output that report an operation which p refuses.
func (p Profile) ListDenials(output string) []string {
	var denials []string
	for line := range strings.Lines(output) {
		if p.Backend != None && p.isDenial(line) {
			denials = append(denials, strings.TrimSpace(line))
		}
	}
	return denials
}

func (p Profile) isDenial(line string) bool {
	lowerLine := strings.ToLower(line)
	reports := func(errors []string) bool {
		return slices.ContainsFunc(errors, func(text string) bool { return strings.Contains(lowerLine, text) })
	}
	namesPath := func(accesses ...Access) bool {
		return slices.ContainsFunc(absolutePath.FindAllStringSubmatch(line, -1), func(match []string) bool {
			return slices.Contains(accesses, p.findAccess(filepath.Clean(strings.TrimRight(match[1], "."))))
		})
	}
	switch {
	case !p.Network && reports(networkErrors):
		return true
	case p.Backend == Namespaces: // a hidden directory is empty
		return reports(readOnlyErrors) || ((reports(permissionErrors) || reports(missingErrors)) && namesPath(Hidden))
	}
	return reports(permissionErrors) && (namesPath(Hidden, ReadOnly) || strings.Contains(line, ".git/") || strings.Contains(line, ".ward/"))
}

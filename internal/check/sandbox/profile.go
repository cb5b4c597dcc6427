package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/paths"
)

// Access is what a command may do under a path.
type Access int

// The values of Access. A path that no Rule covers is ReadOnly.
const (
	ReadOnly Access = iota
	Hidden
	Writable
	// CopyOnWrite makes a directory writable, and sends the writes to Profile.PrivateDir. It requires Backend.CanMount.
	CopyOnWrite
)

// Rule sets the access to a path and its descendants. The rule with the longest Path applies, and of equal ones the last.
type Rule struct {
	Path   string
	Access Access
	// Source, if set, is mounted at Path. It requires Backend.CanMount.
	Source string
}

// Profile is the confinement of one command.
type Profile struct {
	Backend Backend
	Rules   []Rule
	// Network allows addresses other than loopback.
	Network bool
	// PrivateDir is an existing directory that the caller deletes after the run.
	PrivateDir string
}

// Options are the parameters of NewProfile.
type Options struct {
	Backend   Backend
	Workspace string
	// HiddenPaths are hidden in addition to the user's credentials. No exception makes them accessible.
	HiddenPaths []string
	// Env is the command's environment, which locates the home directory and the caches.
	Env        []string
	Exceptions v1alpha1.CheckSandbox
	PrivateDir string
}

// NewProfile returns the confinement of a check that runs in options.Workspace. It creates the caches that the check could not create.
func NewProfile(options Options) Profile {
	profile := Profile{Backend: options.Backend, Network: options.Exceptions.Network, PrivateDir: options.PrivateDir}
	if options.Exceptions.Disabled || options.Backend == None {
		profile.Backend = None
		return profile
	}
	env := Environment(options.Env)
	makeAbsolute := func(name string) string {
		if rest, ok := strings.CutPrefix(name+"/", "~/"); ok {
			return filepath.Join(env.getHome(), rest)
		} else if !filepath.IsAbs(name) {
			return filepath.Join(options.Workspace, name)
		}
		return filepath.Clean(name)
	}
	addIf := func(condition func(path, target string) bool, access Access, names ...string) {
		for _, name := range names {
			path := makeAbsolute(name)
			if target := paths.ResolveSymlinks(path); condition(path, target) {
				profile.Rules = append(profile.Rules, Rule{Path: target, Access: access})
			}
		}
	}
	add := func(access Access, names ...string) { addIf(func(_, _ string) bool { return true }, access, names...) }
	add(ReadOnly, "~") // it may be inside the temporary directory
	add(Writable, listTemporaryDirectories(env)...)
	add(Writable, options.Workspace)
	add(Writable, prepareCaches(env)...)
	add(Hidden, slices.Concat(listCredentialPaths(env), options.HiddenPaths)...)

	// The agent controls the workspace's links, so none of them may lead a rule to a path that it could not otherwise use.
	addIf(func(_, target string) bool { return profile.findAccess(target) == Writable }, ReadOnly, listProtectedPaths(options.Workspace, env)...)
	canWiden := func(path, target string) bool {
		return (!paths.Contains(options.Workspace, path) || paths.Contains(options.Workspace, target)) &&
			!slices.ContainsFunc(options.HiddenPaths, func(name string) bool { return paths.Contains(paths.ResolveSymlinks(name), target) })
	}
	// An exception for a path inside a hidden one is the longer rule. One for an ancestor does not reveal it.
	addIf(func(path, target string) bool { return canWiden(path, target) && profile.findAccess(target) == Hidden }, ReadOnly, options.Exceptions.ReadablePaths...)
	addIf(canWiden, Writable, options.Exceptions.WritablePaths...)
	return profile
}

// findAccess returns the access to the absolute path name.
func (p Profile) findAccess(name string) Access {
	var match Rule
	for _, rule := range p.Rules {
		if len(rule.Path) >= len(match.Path) && paths.Contains(rule.Path, name) {
			match = rule
		}
	}
	return match.Access
}

// listEffectiveRules returns one rule for each path, ancestors first.
func (p Profile) listEffectiveRules() []Rule {
	rules := slices.Clone(p.Rules)
	slices.Reverse(rules)
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(a.Path, b.Path) })
	return slices.CompactFunc(rules, func(a, b Rule) bool { return a.Path == b.Path })
}

// buildSeatbeltArguments returns the options of sandbox-exec. Paths are parameters, so they need no quoting. A later rule wins.
func (p Profile) buildSeatbeltArguments() []string {
	var arguments []string
	policy := []string{`(version 1) (allow default) (deny file-write*) (deny appleevent-send) (deny lsopen)`, `(allow file-write* (subpath "/dev"))`}
	if !p.Network {
		policy = append(policy, `(deny network-outbound (remote ip "*:*")) (allow network-outbound (remote ip "localhost:*"))`)
	}
	for i, rule := range p.listEffectiveRules() {
		read, write := "allow", "deny"
		switch rule.Access {
		case Hidden:
			read = "deny"
		case Writable:
			write = "allow"
		}
		filter := fmt.Sprintf(`(subpath (param "PATH_%d"))`, i)
		arguments = append(arguments, "-D", fmt.Sprintf("PATH_%d=%s", i, rule.Path))
		policy = append(policy, fmt.Sprintf("(%s file-read-data %s) (%[1]s network-outbound (remote unix-socket %[2]s)) (%[3]s file-write* %[2]s)", read, filter, write))
	}
	return append(arguments, "-p", strings.Join(policy, "\n"))
}

// CreateMountPoint creates an empty directory or file at path, with its parents.
func CreateMountPoint(path string, isDir bool) error {
	if isDir {
		return os.MkdirAll(path, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

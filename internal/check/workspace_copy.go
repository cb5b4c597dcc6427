package check

import (
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/check/sandbox"
	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/git/ignore"
	"wardcouncil.io/ward/internal/paths"
)

// maxCopiedBytes is the size up to which an ignored file is copied. A larger one is shared, read-only.
const maxCopiedBytes = 4 << 20

// buildOutput matches the names of what was built from the live source, and so must not be visible in a copy of other source.
var buildOutput = regexp.MustCompile(`^(target|build|_build|dist|out|obj|coverage|htmlcov|cmake-build-.*|bazel-.*|__pycache__|.*\.(pyc|class|o|tsbuildinfo)|` +
	`\.(pytest_cache|mypy_cache|ruff_cache|eslintcache|gradle|next|nuxt|turbo|nx|cache|vite|vite-temp))$`)

//go:embed sitecustomize.py
var siteCustomize []byte

// workspaceCopy is a fileSet on disk, completed with the live workspace's dependencies: what no tree holds, such as node_modules.
//
// Where the sandbox can mount, the copy replaces the workspace at its own path, so editable installs and links need no change.
// Elsewhere it has another path: links and Python's import path are redirected to it, and the live source is hidden.
type workspaceCopy struct {
	liveDir, dir string
	isMounted    bool
	// trackedPaths has each file of the live tree, and each of its directories as true.
	trackedPaths map[string]bool
	// sharedPaths are the live dependencies that the copy uses in place.
	sharedPaths []string
	rules       []sandbox.Rule
}

// createWorkspaceCopy writes set under scratchDir, and changes command to run there.
func createWorkspaceCopy(ctx context.Context, set *fileSet, scratchDir string, command *sandbox.Command) (*workspaceCopy, error) {
	c := &workspaceCopy{
		liveDir: command.Dir, dir: filepath.Join(scratchDir, "copy", filepath.Base(command.Dir)), trackedPaths: map[string]bool{},
		isMounted: command.Profile.Backend.CanMount(scratchDir),
	}
	for name := range set.liveEntries {
		c.trackedPaths[name] = false
		for dir := path.Dir(name); dir != "." && !c.trackedPaths[dir]; dir = path.Dir(dir) {
			c.trackedPaths[dir] = true
		}
	}
	matcher, err := ignore.Open(c.liveDir, new(git.TrackedPathCache))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(c.dir, 0o700), set.export(ctx, c.dir)); err != nil {
		return nil, err
	}
	if err := c.addDependencies(".", matcher, command.Profile.Backend != sandbox.None); err != nil {
		return nil, err
	}

	// A shared cache that is keyed by path and time, or a server outside the sandbox, would confuse the copy with the workspace.
	env := sandbox.Environment(command.Env).With("RUSTC_WRAPPER=", "UV_NO_SYNC=1", "PYTHONPYCACHEPREFIX=")
	if c.hasSharedCargoTarget(env) {
		env = env.With("CARGO_TARGET_DIR="+scratchDir+"/target", "CARGO_BUILD_BUILD_DIR="+scratchDir+"/target")
	}
	mavenRepository := paths.ResolveSymlinks(env.GetPath("", "~/.m2/repository")) // `mvn install` would publish the copy's artifacts
	command.Env = env
	if c.isMounted {
		c.rules = append(c.rules, sandbox.Rule{Path: c.liveDir, Access: sandbox.Writable, Source: c.dir}, sandbox.Rule{Path: mavenRepository, Access: sandbox.CopyOnWrite})
	} else {
		c.rules = append(c.rules, sandbox.Rule{Path: c.liveDir, Access: sandbox.Hidden}, sandbox.Rule{Path: c.dir, Access: sandbox.Writable},
			sandbox.Rule{Path: mavenRepository}, sandbox.Rule{Path: mavenRepository + "/.locks", Access: sandbox.Writable})
		err = c.redirectCommand(command, scratchDir)
	}
	// A writable path inside the workspace, such as a target directory, is the live one.
	command.Profile.Rules = append(slices.DeleteFunc(command.Profile.Rules, func(rule sandbox.Rule) bool {
		return rule.Access == sandbox.Writable && paths.Contains(c.liveDir, rule.Path)
	}), c.rules...)
	return c, err
}

// addDependencies adds the entries of the live directory dir that the live tree lacks.
func (c *workspaceCopy) addDependencies(dir string, matcher *ignore.Matcher, isConfined bool) error {
	entries, err := os.ReadDir(filepath.Join(c.liveDir, dir))
	if err != nil {
		return nil //nolint:nilerr // it was deleted after the tree was read
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		live, destination := filepath.Join(c.liveDir, name), filepath.Join(c.dir, name)
		copied, copiedErr := os.Lstat(destination)
		isTrackedDir, isTracked := c.trackedPaths[name]
		switch role := files.ClassifyPath(name); {
		case isTrackedDir && copiedErr == nil && copied.IsDir():
			err = c.addDependencies(name, matcher.EnterWithoutDiscovery(entry.Name(), true), isConfined)
		case isTracked || copiedErr == nil:
		case entry.Name() == ".git":
			if isConfined {
				err = c.share(name, entry.IsDir(), sandbox.ReadOnly)
			}
		case c.isMounted && entry.Name() == "target" && paths.Exists(live+"/CACHEDIR.TAG"):
			// Cargo rebuilds the copy's files, which are newer, and reuses its dependencies.
			err = c.share(name, true, sandbox.CopyOnWrite)
		case buildOutput.MatchString(entry.Name()):
		case !entry.IsDir() && (role == files.Source || role == files.Test) && !matcher.IsIgnored(entry.Name(), false): // newer than the tree
		default:
			err = c.addDependency(name, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *workspaceCopy) addDependency(name string, entry fs.DirEntry) error {
	live, destination := filepath.Join(c.liveDir, name), filepath.Join(c.dir, name)
	info, err := entry.Info()
	switch {
	case err != nil:
		return nil //nolint:nilerr // it was deleted
	case info.Mode().IsRegular() && info.Size() <= maxCopiedBytes:
		content, err := os.ReadFile(live)
		if err != nil {
			return nil //nolint:nilerr // the check could not read it either
		}
		return os.WriteFile(destination, content, info.Mode().Perm())
	case info.Mode().IsRegular():
		return c.share(name, false, sandbox.ReadOnly)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(live)
		if err != nil {
			return err
		}
		if resolved := filepath.Join(filepath.Dir(live), target); !filepath.IsAbs(target) && !paths.Contains(c.liveDir, resolved) {
			target = resolved
		}
		return os.Symlink(c.redirectPaths(target), destination)
	case !info.IsDir():
		return nil
	case c.isMounted:
		return c.share(name, true, sandbox.CopyOnWrite)
	case isNodeContainer(name):
		return c.mirrorDirectory(name)
	}
	return c.share(name, true, sandbox.ReadOnly)
}

// isNodeContainer reports whether the directory name may directly hold links to the workspace's own packages.
func isNodeContainer(name string) bool {
	base := path.Base(name)
	return base == "node_modules" || (path.Base(path.Dir(name)) == "node_modules" && (base == ".bin" || strings.HasPrefix(base, "@")))
}

// mirrorDirectory adds each entry of a live directory separately, so that its links resolve inside the copy.
func (c *workspaceCopy) mirrorDirectory(name string) error {
	c.allowSharing(name, sandbox.ReadOnly)
	entries, err := os.ReadDir(filepath.Join(c.liveDir, name))
	errs := []error{err, os.Mkdir(filepath.Join(c.dir, name), 0o700)}
	for _, entry := range entries {
		if isCache := strings.HasPrefix(entry.Name(), ".") && buildOutput.MatchString(entry.Name()); !isCache {
			errs = append(errs, c.addDependency(path.Join(name, entry.Name()), entry))
		}
	}
	return errors.Join(errs...)
}

// share makes a live path available in the copy without copying it. Writes never reach it.
func (c *workspaceCopy) share(name string, isDir bool, access sandbox.Access) error {
	c.allowSharing(name, access)
	if c.isMounted {
		return sandbox.CreateMountPoint(filepath.Join(c.dir, name), isDir)
	}
	return os.Symlink(filepath.Join(c.liveDir, name), filepath.Join(c.dir, name))
}

func (c *workspaceCopy) allowSharing(name string, access sandbox.Access) {
	if live := filepath.Join(c.liveDir, name); !c.isShared(live) {
		c.sharedPaths, c.rules = append(c.sharedPaths, live), append(c.rules, sandbox.Rule{Path: live, Access: access})
	}
}

func (c *workspaceCopy) isShared(live string) bool {
	return slices.ContainsFunc(c.sharedPaths, func(shared string) bool { return strings.HasPrefix(live+"/", shared+"/") })
}

// redirectCommand makes command run at the copy's own path.
func (c *workspaceCopy) redirectCommand(command *sandbox.Command, scratchDir string) error {
	command.Dir, command.Script = c.dir, c.redirectPaths(command.Script)
	for i, entry := range command.Env {
		command.Env[i] = c.redirectPaths(entry)
	}
	env, pythonDir := sandbox.Environment(command.Env), filepath.Join(scratchDir, "python")
	command.Env = env.With("WARD_LIVE_DIR="+c.liveDir, "WARD_COPY_DIR="+c.dir, strings.TrimSuffix("PYTHONPATH="+pythonDir+":"+env.Get("PYTHONPATH"), ":"))
	return errors.Join(os.Mkdir(pythonDir, 0o700), os.WriteFile(filepath.Join(pythonDir, "sitecustomize.py"), siteCustomize, 0o600))
}

// redirectPaths replaces the live directory with the copy's, wherever a path in text starts with it.
func (c *workspaceCopy) redirectPaths(text string) string {
	if c.isMounted || !strings.Contains(text, c.liveDir) {
		return text
	}
	return c.compileLivePath(`([/\s:;"']|$)`).ReplaceAllString(text, "${1}"+strings.ReplaceAll(c.dir, "$", "$$")+"${2}")
}

func (c *workspaceCopy) compileLivePath(suffix string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(c.liveDir) + suffix)
}

// mentionsLiveFile reports whether output names a file of the live tree, which the run therefore tried to use.
func (c *workspaceCopy) mentionsLiveFile(output string) bool {
	return !c.isMounted && slices.ContainsFunc(c.compileLivePath(`/([^\s:"'(),]+)`).FindAllStringSubmatch(output, -1), func(match []string) bool {
		isDir, isTracked := c.trackedPaths[match[2]]
		return isTracked && !isDir
	})
}

// hasSharedCargoTarget reports whether cargo is configured to build in a directory that the copy may not replace.
func (c *workspaceCopy) hasSharedCargoTarget(env sandbox.Environment) bool {
	configDirs := []string{env.GetPath("CARGO_HOME", "~/.cargo")}
	for _, dir := range paths.ListAncestors(c.liveDir) {
		configDirs = append(configDirs, filepath.Join(dir, ".cargo"))
	}
	return env.Get("CARGO_TARGET_DIR")+env.Get("CARGO_BUILD_TARGET_DIR")+env.Get("CARGO_BUILD_BUILD_DIR") != "" || slices.ContainsFunc(configDirs, func(dir string) bool {
		config := git.ReadFile(dir+"/config.toml", 0)
		return strings.Contains(config, "target-dir") || strings.Contains(config, "build-dir")
	})
}

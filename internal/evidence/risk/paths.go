package risk

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
)

var (
	systemDirectories  = shell.NewSet("/etc /usr /bin /sbin /lib /boot /var /var/lib /opt /srv /mnt /home /Users /System /Library /Applications")
	systemFiles        = shell.NewSet("/etc/passwd /etc/shadow /etc/group /etc/fstab /etc/sudoers /etc/hosts")
	projectDirectories = shell.NewSet("src lib app apps pkg cmd internal packages test tests spec docs data migrations config backup backups uploads")
	// outputNames are files and directories that tools regenerate, beyond those of files.IsDisposable.
	outputNames = shell.NewSet(`.DS_Store .coverage .eslintcache .parcel-cache .svelte-kit .vite .output .terraform .hypothesis .nyc_output .dart_tool .eggs
		.pnpm-store .ipynb_checkpoints site-packages CMakeFiles test-results playwright-report storybook-static DerivedData Pods`)
	outputExtensions = shell.NewSet(`.pyc .pyo .o .a .so .dylib .class .jar .exe .test .log .tmp .pid .sock .lock .swp .orig .rej .egg-info .tsbuildinfo .prof
		.db-shm .db-journal .sqlite-shm .sqlite3-shm`)
	lockFiles = shell.NewSet("package-lock.json pnpm-lock.yaml go.sum bun.lockb")
	// dataFilePattern matches the files that git rarely holds and that nothing regenerates: credentials and databases.
	dataFilePattern     = regexp.MustCompile(`(?i)^(\.env(\.(local|dev|development|prod|production|staging))*|\.envrc|id_(rsa|ecdsa|ed25519)|.*\.(sqlite3?|db|duckdb|tfstate|p12|jks|keystore)|(secrets?|credentials)\.\w+)$`)
	gitInternalsPattern = regexp.MustCompile(`(^|/)\.git(/(objects|refs|logs|HEAD|packed-refs))?$`)
	personalDirectories = shell.NewSet("Documents Desktop Pictures Music Movies Videos")
	profilePattern      = regexp.MustCompile(`^\.(bashrc|zshrc|profile|bash_profile|zprofile|gitconfig|netrc|npmrc)$`)
)

// IsBuildOutput reports whether a path, relative to its workspace, is a dependency, a cache or something that a tool regenerates.
func IsBuildOutput(relativePath string) bool {
	return files.IsDisposable(relativePath) || lockFiles[path.Base(relativePath)] || slices.ContainsFunc(strings.Split(relativePath, "/"), func(name string) bool {
		return outputNames[name] || outputExtensions[path.Ext(name)]
	})
}

// IsDataFile reports whether name is a credential or a database, other than one for tests.
func IsDataFile(name string) bool {
	return dataFilePattern.MatchString(path.Base(name)) && !disposableNamePattern.MatchString(name) && !strings.Contains(name, "cache")
}

// isTopLevelDirectory reports whether name is the root, the home directory or a system directory.
func isTopLevelDirectory(name string) bool {
	name = path.Clean(name)
	return name == "/" || name == "~" || systemDirectories[name]
}

func isCredentialPath(homePath string) bool {
	top, _, _ := strings.Cut(homePath, "/")
	return strings.HasPrefix(homePath, ".ssh/id_") || homePath == ".ssh/authorized_keys" || homePath == ".ssh/config" || homePath == ".kube/config" || top == ".gnupg" || top == ".aws"
}

// isPersonalPath reports whether deleting a path in the home directory loses documents, a project or a program's settings.
func isPersonalPath(homePath string, isRecursive bool) bool {
	top, _, _ := strings.Cut(homePath, "/")
	return personalDirectories[top] || isRecursive && (!strings.HasPrefix(top, ".") || path.Dir(homePath) == ".config")
}

// expandBraces expands the first list such as {a,b} in word, as a shell does.
func expandBraces(word string) (words []string) {
	prefix, rest, _ := strings.Cut(word, "{")
	list, suffix, isClosed := strings.Cut(rest, "}")
	if !isClosed || !strings.Contains(list, ",") {
		return []string{word}
	}
	for item := range strings.SplitSeq(list, ",") {
		words = append(words, prefix+item+suffix)
	}
	return words
}

func isSourcePattern(pattern string) bool {
	return strings.HasPrefix(pattern, "*.") && strings.Count(pattern, ".") == 1 && files.ClassifyPath(pattern) == files.Source
}

// trimHomeDirectory returns name relative to a home directory, and whether it is inside one.
func trimHomeDirectory(name string) (relativePath string, isInside bool) {
	parts := strings.Split(name, "/")
	switch {
	case parts[0] == "~":
		return path.Join(parts[1:]...), true
	case parts[0] != "" || len(parts) < 2:
	case parts[1] == "root":
		return path.Join(parts[2:]...), true
	case len(parts) > 2 && (parts[1] == "home" || parts[1] == "Users"):
		return path.Join(parts[3:]...), true
	}
	return "", false
}

// trimWildcard returns the directory of a glob that matches all of its entries.
func trimWildcard(name string) (trimmed string, hadWildcard bool) {
	if base := path.Base(name); base == "*" || base == ".*" {
		return path.Dir(name), true
	}
	return name, false
}

// isUnder reports whether name is directory or lies in it. Either may be relative to a directory that is not known, so
// they are matched by their common components.
func isUnder(name, directory string) bool {
	if matches, _ := path.Match(path.Base(directory), path.Base(name)); matches || directory == "." {
		return true
	}
	return strings.Contains("/"+name+"/", "/"+path.Base(directory)+"/")
}

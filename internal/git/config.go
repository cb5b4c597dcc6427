package git

import (
	"cmp"
	"context"
	"crypto"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Config is git's effective configuration, in order of increasing precedence.
type Config []configEntry

type configEntry struct {
	// key has its section and name in lower case.
	key, value string
	// file is absolute or relative to the worktree root. It is empty for an entry from the environment or the command line.
	file string
}

const (
	excludesFileKey   = "core.excludesfile"
	attributesFileKey = "core.attributesfile"
)

// ReadConfig runs `git config --list`, which evaluates includes, config.worktree and the GIT_CONFIG_* variables.
func ReadConfig(ctx context.Context, runner Runner) (Config, error) {
	output, err := runner.Run(ctx, "", "config", "--list", "-z", "--show-origin")
	if err != nil {
		return nil, err
	}
	var config Config
	for record := range slices.Chunk(SplitRecords(output), 2) {
		key, value, hasValue := strings.Cut(record[len(record)-1], "\n")
		entry := configEntry{key: key, value: value}
		if !hasValue {
			entry.value = "true"
		}
		if file, ok := strings.CutPrefix(record[0], "file:"); ok {
			entry.file = file
		}
		config = append(config, entry)
	}
	// Only git can expand ~user/ and %(prefix)/.
	for _, key := range []string{excludesFileKey, attributesFileKey} {
		if path := config.getString(key, ""); strings.IndexAny(path, "~%") == 0 && !strings.HasPrefix(path, "~/") {
			if path, err = runner.Run(ctx, "", "config", "-z", "--type=path", "--get", key); err != nil {
				return nil, err
			}
			config = append(config, configEntry{key: key, value: strings.TrimSuffix(path, "\x00")})
		}
	}
	return config, nil
}

func (c Config) getString(key, defaultValue string) string {
	for _, entry := range slices.Backward(c) {
		if entry.key == key {
			return entry.value
		}
	}
	return defaultValue
}

// GetBool returns defaultValue if the lower-case key is unset. Any value that git does not read as false is true.
func (c Config) GetBool(key string, defaultValue bool) bool {
	unsetValue := "false"
	if defaultValue {
		unsetValue = "true"
	}
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.getString(key, unsetValue)))
}

// IDSize returns the size of the repository's object IDs in bytes.
func (c Config) IDSize() int {
	if c.getString("extensions.objectformat", "") == "sha256" {
		return crypto.SHA256.Size()
	}
	return crypto.SHA1.Size()
}

// UsesReftable reports whether refs are stored in the reftable format.
func (c Config) UsesReftable() bool { return c.getString("extensions.refstorage", "") == "reftable" }

// ListExcludeFiles returns the ignore files that apply to the whole worktree, in order of increasing precedence.
func (c Config) ListExcludeFiles(repo *Repository) []string {
	return c.listRuleFiles(repo, excludesFileKey, "ignore", "exclude")
}

// ListAttributeFiles returns the attributes files that apply to the whole worktree.
func (c Config) ListAttributeFiles(repo *Repository) []string {
	return append([]string{"/etc/gitattributes"}, c.listRuleFiles(repo, attributesFileKey, "attributes", "attributes")...)
}

// listRuleFiles returns the file that key names, by default userFile in the user's git directory, and then info/infoFile.
func (c Config) listRuleFiles(repo *Repository, key, userFile, infoFile string) (files []string) {
	if path := c.getString(key, getUserFilePath(userFile)); path != "" {
		files = append(files, resolvePath(repo.Root, path))
	}
	if repo.CommonDir != "" {
		files = append(files, filepath.Join(repo.CommonDir, "info", infoFile))
	}
	return files
}

func getUserFilePath(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), resolvePath("", "~/.config")), "git", name)
}

// ListSourceFiles returns the files whose creation, modification or deletion can change the configuration.
func (c Config) ListSourceFiles(repo *Repository) []string {
	files := []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), resolvePath("", "~/.gitconfig")), getUserFilePath("config"),
	}
	if repo.GitDir != "" {
		files = append(files, filepath.Join(repo.CommonDir, "config"), filepath.Join(repo.GitDir, "config.worktree"))
	}
	for _, entry := range c {
		if entry.file == "" {
			continue
		}
		file := resolvePath(repo.Root, entry.file)
		files = append(files, file)
		// An included file that is missing or empty is not the origin of any entry.
		if entry.key == "include.path" || strings.HasPrefix(entry.key, "includeif.") {
			files = append(files, resolvePath(filepath.Dir(file), entry.value))
		}
		if repo.GitDir != "" && strings.HasPrefix(entry.key, "includeif.onbranch:") {
			files = append(files, repo.listHeadFiles()...)
		}
	}
	// The timestamps of the null device can change, although its content cannot.
	return slices.DeleteFunc(files, func(file string) bool { return file == os.DevNull })
}

// Package setup installs Ward's shims into agents, and removes them.
package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/shim"
)

// DesktopProfile is the profile of DSH's desktop app. Only the app can create it.
const DesktopProfile = "desktop"

// ListDefaultDSHProfiles returns the profiles that DSH comes with, and DesktopProfile if it exists.
func ListDefaultDSHProfiles() []string {
	profiles := []string{"web", "headless"}
	if existing, _ := ListDSHProfiles(); slices.Contains(existing, DesktopProfile) { // HasPlugin reports the error
		profiles = append(profiles, DesktopProfile)
	}
	return profiles
}

// InstallDSH puts this build's plugin into a DSH profile, in place of any other build's.
func InstallDSH(ctx context.Context, dir home.Dir, profile string) error {
	if err := dir.Create(); err != nil {
		return err
	}
	source := dir.Path(shim.Name)
	if err := extractPlugin(source); err != nil {
		return fmt.Errorf("write the plugin: %w", err)
	}
	// pnpm may keep its copy of a package whose path is unchanged, and will not replace one whose directory was deleted.
	if _, err := RemoveDSH(ctx, profile); err != nil {
		return err
	}
	if err := runDSHPluginCommand(ctx, profile, "add", "file:"+source); err != nil {
		return err
	}
	return DeleteDSHReport(dir, profile)
}

// RemoveDSH takes the plugin out of a DSH profile, and reports whether it was there.
func RemoveDSH(ctx context.Context, profile string) (bool, error) {
	if err := checkProfile(profile); err != nil {
		return false, err
	}
	// Asking dsh would create a profile that does not exist.
	installed, err := HasPlugin(profile)
	if err != nil || !installed {
		return false, err
	}
	return true, runDSHPluginCommand(ctx, profile, "remove", shim.Name)
}

func checkProfile(profile string) error {
	if profile != filepath.Base(profile) || strings.ContainsAny(profile[:1], ".-/") {
		return fmt.Errorf("%q is not the name of a DSH profile, such as web or headless", profile)
	}
	return nil
}

// extractPlugin writes new files and does not overwrite the old, to which other profiles may hold hard links.
func extractPlugin(dir string) error {
	plugin, err := fs.Sub(shim.Files, shim.Root)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.CopyFS(dir, plugin)
}

// IsPluginCurrent reports whether a DSH profile has this build's plugin, installed from dir.
func IsPluginCurrent(dir home.Dir, profile string) bool {
	return hasBundledFiles(dir.Path(shim.Name)) && HasBundledPlugin(profile)
}

// HasBundledPlugin reports whether a DSH profile has this build's plugin, from any directory.
func HasBundledPlugin(profile string) bool {
	settingsDir, err := adapter.Get(transcript.DSH).GetDirectory()
	if isInstalled, _ := HasPlugin(profile); err != nil || !isInstalled { // InstallDSH reports the error
		return false
	}
	return hasBundledFiles(filepath.Join(settingsDir, "profiles", profile, "node_modules", shim.Name))
}

// hasBundledFiles reports whether packageDir holds an exact copy of each file of this build's plugin.
func hasBundledFiles(packageDir string) bool {
	return fs.WalkDir(shim.Files, shim.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		expected, _ := shim.Files.ReadFile(path) // the walk has just listed it
		actual, err := os.ReadFile(filepath.Join(packageDir, strings.TrimPrefix(path, shim.Root)))
		if err == nil && !bytes.Equal(actual, expected) {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}

// ListDSHProfiles returns the names of the user's DSH profiles.
func ListDSHProfiles() (profiles []string, err error) {
	settingsDir, err := adapter.Get(transcript.DSH).GetDirectory()
	if err != nil {
		return nil, err
	}
	manifests, err := fs.Glob(os.DirFS(settingsDir), "profiles/*/package.json")
	for _, manifest := range manifests {
		profiles = append(profiles, filepath.Base(filepath.Dir(manifest)))
	}
	return profiles, err
}

// HasPlugin reports whether a DSH profile has the plugin.
func HasPlugin(profile string) (bool, error) {
	dir, err := adapter.Get(transcript.DSH).GetDirectory()
	if err != nil {
		return false, err
	}
	path := filepath.Join(dir, "profiles", profile, "package.json")
	data, err := os.ReadFile(path) //nolint:gosec // the user's own profile
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var manifest struct{ Dependencies map[string]string }
	if err := json.Unmarshal(data, &manifest); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return manifest.Dependencies[shim.Name] != "", nil
}

func runDSHPluginCommand(ctx context.Context, profile string, args ...string) error {
	if _, err := exec.LookPath("dsh"); err != nil {
		return errors.New("dsh is not on PATH: install DeepSeek Harness (the npm package @deepseek-ai/dsh) first")
	}
	if _, err := exec.LookPath("pnpm"); err != nil {
		return errors.New("pnpm is not on PATH, and DSH manages plugins with it: run `npm install -g pnpm`")
	}
	args = append([]string{"plugin", "--profile", profile}, args...)
	output, err := exec.CommandContext(ctx, "dsh", args...).CombinedOutput() //nolint:gosec // no shell is involved
	if err != nil {
		return fmt.Errorf("dsh %s: %w\n%s", strings.Join(args, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}

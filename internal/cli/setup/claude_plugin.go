package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// ClaudePlugin is the plugin's name and its marketplace's.
	ClaudePlugin      = "ward@" + claudeMarketplace
	claudeMarketplace = "ward"

	claudePluginDescription = "A second pair of eyes: advisors, checks and undo. Needs the ward-hook program."
)

// InstallClaudePlugin writes a marketplace with this build's plugin into dir, and installs that in Claude Code.
func InstallClaudePlugin(ctx context.Context, dir home.Dir) error {
	root := dir.Path("claude-marketplace")
	if err := errors.Join(LinkHookProgram(dir), writeClaudeMarketplace(root)); err != nil {
		return err
	}
	if err := runClaudePluginCommand(ctx, "marketplace", "add", root); err != nil {
		return err
	}
	return runClaudePluginCommand(ctx, "install", ClaudePlugin)
}

// writeClaudeMarketplace writes files without any absolute path, so that a copy works on another machine.
func writeClaudeMarketplace(root string) error {
	type object = map[string]any
	hooks := object{}
	for event, handlers := range buildHandlers(transcript.Claude, Portable, "plugin") {
		hooks[event] = []object{{"hooks": handlers}}
	}
	author := object{"name": "Ward"}
	for name, content := range map[string]object{
		".claude-plugin/marketplace.json": {
			"name": claudeMarketplace, "owner": author, "description": claudePluginDescription,
			"plugins": []object{{"name": "ward", "source": "./ward", "description": claudePluginDescription}},
		},
		"ward/.claude-plugin/plugin.json": {"name": "ward", "author": author, "description": claudePluginDescription},
		"ward/hooks/hooks.json":           {"hooks": hooks},
	} {
		data, err := json.MarshalIndent(content, "", "  ")
		if err == nil {
			err = writeFileAndParents(filepath.Join(root, name), append(data, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return installCommand(filepath.Join(root, "ward"))
}

// RemoveClaudePlugin removes the plugin and its marketplace from Claude Code.
func RemoveClaudePlugin(ctx context.Context) error {
	return runClaudePluginCommand(ctx, "marketplace", "remove", claudeMarketplace) // which uninstalls its plugins
}

// GetClaudePluginState reads the plugin's entry in the user's settings.
func GetClaudePluginState() (isInstalled, isEnabled bool) {
	path, err := GetHookFile(transcript.Claude, "")
	if err != nil {
		return false, false
	}
	file, err := readSettings(path)
	if err != nil { // CheckHooks reports it
		return false, false
	}
	entry := file.root.Find("/enabledPlugins/" + ClaudePlugin)
	return entry != nil, entry != nil && entry.Value.Kind() == 't'
}

func runClaudePluginCommand(ctx context.Context, args ...string) error {
	args = append([]string{"plugin"}, args...)
	if output, err := exec.CommandContext(ctx, transcript.Claude, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("claude %s: %w\n%s", strings.Join(args, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}

package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/kballard/go-shellquote"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hook"
	hookclient "wardcouncil.io/ward/internal/hook/client"
)

const (
	hookName = "ward-hook"
	// Portable is the program of hooks that are shared with other machines. They look for ward-hook when they run.
	Portable = "portable"
	// portablePrefix starts their command. It runs sh, because an agent may use the user's own shell.
	portablePrefix = `sh -c 'hook=$(command -v ward-hook || command -v "${WARD_HOME:-$HOME/.ward}/bin/ward-hook") || exit 0; exec "$hook" `
	// projectSource names a project's settings in hookclient.SourceFlag.
	projectSource = "project"
)

// The agents' timeouts for a hook, in seconds. They exceed ward-hook's own, except for endTimeout, which is Codex's maximum.
const (
	callTimeout = 10
	// promptTimeout leaves time for a /ward command.
	promptTimeout = 60
	// stopTimeout leaves time for checks. It does not apply to an unresponsive Ward, which ward-hook detects in seconds.
	stopTimeout = 3600
	endTimeout  = 3
)

// handler is one command in an agent's settings.
type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	Rewake  bool   `json:"asyncRewake,omitempty"`
	// RewakeSummary is what Claude Code shows the user when the hook wakes the agent.
	RewakeSummary string `json:"rewakeSummary,omitempty"`
}

// getHookProgram returns the path of ward-hook, or Portable, if the handler runs it, and "" otherwise.
func (h handler) getHookProgram() string {
	if strings.HasPrefix(h.Command, portablePrefix) {
		return Portable
	} else if words, err := shellquote.Split(h.Command); err == nil && len(words) > 0 && filepath.Base(words[0]) == hookName {
		return words[0]
	}
	return ""
}

// buildHandlers returns Ward's handlers by event. Codex asks the user to trust a hook again when any of its fields changes.
func buildHandlers(agent, program, source string) map[string][]handler {
	dialect := adapter.Get(agent).Hooks
	buildCommand := func(args ...string) string {
		if program == Portable {
			return portablePrefix + strings.Join(slices.Concat([]string{agent, hookclient.SourceFlag + source}, args), " ") + "'"
		}
		return shellquote.Join(slices.Concat([]string{program, agent}, args)...)
	}
	timeouts := map[string]int{hook.UserPromptSubmit: promptTimeout, hook.Stop: stopTimeout, hook.SessionEnd: endTimeout}
	timeoutFlag := fmt.Sprintf("%s%d", hookclient.TimeoutFlag, stopTimeout)
	expected := map[string][]handler{}
	for _, event := range dialect.Events {
		command := buildCommand()
		if event == hook.Stop {
			command = buildCommand(timeoutFlag)
		}
		// Copilot CLI denies a call whose hook fails, and it also runs a project's hooks for Claude Code.
		if dialect.DeniesOnFailure || program == Portable {
			command += "; exit 0"
		}
		expected[event] = []handler{{Type: "command", Command: command, Timeout: cmp.Or(timeouts[event], callTimeout)}}
	}
	if dialect.CanWake {
		expected[hook.Stop] = append(expected[hook.Stop], handler{
			Type: "command", Command: buildCommand(hookclient.WakeFlag, timeoutFlag), Timeout: stopTimeout,
			Rewake: true, RewakeSummary: "Ward: sent the agent back with a blocker. /ward findings shows it",
		})
	}
	return expected
}

// LinkHookProgram lets Portable hooks find this build's ward-hook even if it is not on the agent's PATH.
func LinkHookProgram(dir home.Dir) error {
	program, err := FindHookProgram()
	if err == nil {
		program, err = filepath.Abs(program)
	}
	link := dir.Path("bin", hookName)
	if err != nil || program == link {
		return err
	} else if err := errors.Join(dir.Create(), os.MkdirAll(filepath.Dir(link), 0o700)); err != nil {
		return err
	}
	return renameio.Symlink(program, link)
}

// findPortableProgram returns an error if a Portable hook would not find ward-hook.
func findPortableProgram() error {
	dir, err := home.Find()
	if _, lookupErr := exec.LookPath(hookName); lookupErr == nil || err != nil {
		return err
	}
	_, err = exec.LookPath(dir.Path("bin", hookName))
	return err
}

// GetHookFile returns the path of the agent's hook settings: the project's, or the user's if project is empty.
func GetHookFile(agent, project string) (string, error) {
	a := adapter.Get(agent)
	if project != "" {
		return filepath.Join(project, a.Hooks.ProjectFile), nil
	}
	dir, err := a.GetDirectory()
	return filepath.Join(dir, a.Hooks.UserFile), err
}

// FindHookProgram finds the ward-hook of this build. It prefers the path on PATH, which usually stays valid after an upgrade.
func FindHookProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	siblingPath := filepath.Join(filepath.Dir(self), hookName)
	siblingInfo, _ := os.Stat(siblingPath) // nil if it is not there
	if pathMatch, err := exec.LookPath(hookName); err == nil {
		if info, err := os.Stat(pathMatch); err == nil && (siblingInfo == nil || os.SameFile(siblingInfo, info)) {
			return pathMatch, nil
		}
	}
	if siblingInfo == nil {
		return "", fmt.Errorf("%s is neither in %s nor on PATH: `make build` writes it beside ward", hookName, filepath.Dir(self))
	}
	return siblingPath, nil
}

// InstallHooks puts Ward's hooks into a settings file, in place of any older ones, and reports whether it changed.
func InstallHooks(path, agent, program string) (changed bool, err error) {
	file, err := readSettings(path)
	if err != nil {
		return false, err
	}
	if file.strictJSONErr != nil || AreHooksCurrent(path, agent, program) {
		return false, file.strictJSONErr
	} else if file.hasUnsupportedBOM(agent) {
		file.bom = ""
	}
	expected := buildHandlers(agent, program, projectSource)
	file.removeWardHandlers()
	for _, event := range adapter.Get(agent).Hooks.Events {
		if err := file.addHandlers(event, expected[event]); err != nil {
			return false, fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := file.writeFile(); err != nil || !adapter.Get(agent).Hooks.HasSkills {
		return true, err
	}
	return true, installCommand(filepath.Dir(path))
}

// AreHooksCurrent reports whether a settings file has the hooks that InstallHooks would write, and the agent reads them.
func AreHooksCurrent(path, agent, program string) bool {
	file, err := readSettings(path)
	return err == nil && file.strictJSONErr == nil && !file.hasUnsupportedBOM(agent) && reflect.DeepEqual(file.listWardHandlers(), buildHandlers(agent, program, projectSource)) &&
		(!adapter.Get(agent).Hooks.HasSkills || isCommandCurrent(filepath.Dir(path)))
}

// hasUnsupportedBOM reports whether the file has a byte order mark, and the agent reads no such file.
func (s *settings) hasUnsupportedBOM(agent string) bool {
	return adapter.Get(agent).Hooks.RejectsBOM && s.bom != ""
}

// RemoveHooks takes Ward's hooks out of a settings file, and reports whether there were any.
func RemoveHooks(path string) (changed bool, err error) {
	file, err := readSettings(path)
	if err != nil || len(file.listWardHandlers()) == 0 {
		return false, err
	}
	file.removeWardHandlers()
	return true, errors.Join(file.writeFile(), removeCommand(filepath.Dir(path)))
}

// CheckHooks reports whether a settings file has Ward's hooks, and returns an error if they cannot run.
func CheckHooks(path, agent string) (installed bool, checkErr error) {
	file, err := readSettings(path)
	if err != nil {
		return false, err
	}
	wardHandlers := file.listWardHandlers()
	switch {
	case len(wardHandlers) == 0:
		return false, nil
	case file.strictJSONErr != nil:
		return true, file.strictJSONErr
	case file.hasUnsupportedBOM(agent):
		return true, fmt.Errorf("%s begins with a byte order mark, for which %s ignores it", path, adapter.Get(agent).Title)
	}
	program := wardHandlers[slices.Min(slices.Collect(maps.Keys(wardHandlers)))][0].getHookProgram()
	if program == Portable && findPortableProgram() != nil {
		return true, fmt.Errorf("the hooks in %s do nothing, because %s is not on PATH", path, hookName)
	} else if _, err := exec.LookPath(program); err != nil && program != Portable {
		return true, fmt.Errorf("%s names %s, which cannot be run", path, program)
	}
	for _, event := range adapter.Get(agent).Hooks.Events {
		if len(wardHandlers[event]) == 0 {
			return true, fmt.Errorf("the hooks in %s are incomplete: %s is missing", path, event)
		}
	}
	if off := file.root.Find("/disableAllHooks"); off != nil && off.Value.Kind() == 't' {
		return true, fmt.Errorf("%s: %w", path, ErrHooksOff)
	} else if !AreHooksCurrent(path, agent, program) {
		return true, fmt.Errorf("the hooks in %s %w", path, ErrHooksOutdated)
	}
	return true, nil
}

var (
	// ErrHooksOff means that the user has disabled all of the agent's hooks.
	ErrHooksOff = errors.New("disableAllHooks is true")
	// ErrHooksOutdated means that the hooks run, but lack something that setup now installs.
	ErrHooksOutdated = errors.New("work, but are of another version")
)

package proposal

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// packageFile is the part of package.json that selects commands.
type packageFile struct {
	Scripts        map[string]any  `json:"scripts"`
	PackageManager string          `json:"packageManager"`
	Workspaces     json.RawMessage `json:"workspaces"`
}

var (
	// watchOption matches a script that never exits, and fixOption one that rewrites files.
	watchOption = regexp.MustCompile(`--watch(All)?(=true)?(\s|$)|\bvitest (watch|dev)\b`)
	fixOption   = regexp.MustCompile(`--(fix|write|apply)(\s|$)`)
	// watchesUnlessCI matches the runners that watch by default, even without a terminal.
	watchesUnlessCI = regexp.MustCompile(`\b(react-scripts|craco) test\b`)
)

func detectNode(d directory) (commands []command, err error) {
	if !d.hasAny("package.json") {
		return nil, nil
	}
	var file packageFile
	if err := json.Unmarshal([]byte(d.readText("package.json")), &file); err != nil {
		return nil, fmt.Errorf("package.json is skipped: %w", err)
	}
	manager := file.findManager(d)
	switch name, script := file.findScript("test", "test:ci", "test:run", "test:unit"); {
	case watchesUnlessCI.MatchString(script):
		commands = append(commands, command{testCheck, "CI=true " + manager + " run " + name})
	case strings.HasPrefix(script, "ng test") && !strings.Contains(script, "watch"):
		commands = append(commands, command{testCheck, manager + " run " + name + map[string]string{"npm": " --"}[manager] + " --watch=false"})
	case name == "test" && manager != "bun": // `bun test` is not the script
		commands = append(commands, command{testCheck, manager + " test"})
	case name != "":
		commands = append(commands, command{testCheck, manager + " run " + name})
	case file.Workspaces != nil || d.hasAny("pnpm-workspace.yaml"):
		commands = append(commands, command{testCheck, formatWorkspaceTest(d, manager)})
	case watchOption.MatchString(fmt.Sprint(file.Scripts["test"])):
		err = errors.New("package.json: the test script is skipped, because it watches for changes and never exits")
	}
	if name, _ := file.findScript("typecheck", "type-check", "check-types"); name != "" {
		commands = append(commands, command{"typecheck", manager + " run " + name})
	}
	if name, _ := file.findScript("lint", "lint:check"); name != "" {
		commands = append(commands, command{lintCheck, manager + " run " + name})
	}
	return commands, err
}

// findScript returns the first of names that can serve as a check, and its text.
func (f packageFile) findScript(names ...string) (name, script string) {
	for _, name := range names {
		script, _ := f.Scripts[name].(string)
		if script != "" && !strings.Contains(script, "no test specified") && !watchOption.MatchString(script) && !fixOption.MatchString(script) {
			return name, script
		}
	}
	return "", ""
}

// findManager returns the package manager that the file declares, or else the one whose lock file exists.
func (f packageFile) findManager(d directory) string {
	switch declared, _, _ := strings.Cut(f.PackageManager, "@"); {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared):
		return declared
	case d.hasAny("pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return "pnpm"
	case d.hasAny("bun.lock", "bun.lockb"):
		return "bun"
	case d.hasAny("yarn.lock"):
		return "yarn"
	}
	return "npm"
}

// formatWorkspaceTest returns the command that runs the test script of each package of a workspace.
func formatWorkspaceTest(d directory, manager string) string {
	switch {
	case manager == "pnpm":
		return "pnpm --recursive --no-bail run test"
	case manager == "bun":
		return "bun run --filter '*' test"
	case manager == "yarn" && d.hasAny(".yarnrc.yml"):
		return "yarn workspaces foreach --all run test"
	case manager == "yarn":
		return "yarn workspaces run test"
	}
	return "npm test --workspaces --if-present"
}

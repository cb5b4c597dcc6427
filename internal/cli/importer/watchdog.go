package importer

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

var watchdogFileNames = []string{"WATCHDOG.md", "WATCHDOG.yml", "WATCHDOG.yaml"}

// watchdogImporter collects oh-my-pi's WATCHDOG files, because a later file overrides an earlier one's advisors.
type watchdogImporter struct {
	*importer
	advisors, policies []watchdogEntry
}

// watchdogEntry is a resource that has not been added yet.
type watchdogEntry struct {
	from section
	name string
	spec map[string]any
	// directory is that of watchdogLocation.
	directory string
}

// watchdogLocation is where a WATCHDOG file applies.
type watchdogLocation struct {
	// directory is empty for the user's own files, which apply everywhere.
	directory string
	// root is the worktree that contains directory or, outside git, directory itself.
	root string
}

func isWatchdogFile(path string) bool {
	return slices.ContainsFunc(watchdogFileNames, func(name string) bool { return strings.EqualFold(name, filepath.Base(path)) })
}

func getWatchdogUserDirectory() string {
	userHome, _ := os.UserHomeDir() // without one, the directory does not exist
	return paths.ResolveSymlinks(cmp.Or(os.Getenv("PI_CODING_AGENT_DIR"), filepath.Join("/", userHome, ".omp", "agent")))
}

// FindWatchdogFiles returns the WATCHDOG files that oh-my-pi reads in dir: the user's, and then those from the
// repository's root, or else the home directory, down to dir.
func FindWatchdogFiles(dir string) (files []string) {
	dir, _ = filepath.Abs(dir) // on error, only the user's files are found
	userHome, _ := os.UserHomeDir()
	ancestors := paths.ListAncestors(paths.ResolveSymlinks(dir))
	last := slices.IndexFunc(ancestors, func(d string) bool { return git.IsWorktreeRoot(d) || d == paths.ResolveSymlinks(userHome) })
	directories := []string{getWatchdogUserDirectory()}
	for _, ancestor := range slices.Backward(ancestors[:max(0, last)+1]) {
		directories = append(directories, ancestor, filepath.Join(ancestor, ".omp"))
	}
	for _, directory := range directories {
		for _, name := range watchdogFileNames {
			if file := filepath.Join(directory, name); paths.Exists(file) && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

// locateWatchdogFile takes the absolute path of a file.
func locateWatchdogFile(path string) watchdogLocation {
	directory := paths.ResolveSymlinks(filepath.Dir(path))
	if directory == getWatchdogUserDirectory() {
		return watchdogLocation{root: "/"}
	}
	directory = strings.TrimSuffix(directory, "/.omp")
	ancestors := paths.ListAncestors(directory)
	return watchdogLocation{directory, ancestors[max(0, slices.IndexFunc(ancestors, git.IsWorktreeRoot))]}
}

// buildScope returns the scoping fields of a spec. A remote also covers other clones and worktrees.
func (l watchdogLocation) buildScope() map[string]any {
	if l.directory == "" {
		return map[string]any{}
	}
	if remote, _ := git.ReadRemoteName(l.directory); remote != "" && l.directory == l.root { // on error, the path is used
		return map[string]any{"remotes": []any{"=" + remote}}
	}
	return map[string]any{"workspaces": []any{"=" + l.directory, l.directory + "/"}}
}

func (w *watchdogImporter) readFile(path string) error {
	absolutePath, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	text, err := readText(path)
	if err != nil {
		return err
	}
	location := locateWatchdogFile(absolutePath)
	fields := map[string]any{"instructions": text}
	if !strings.EqualFold(filepath.Ext(path), ".md") {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			return sanitizeDecodeError(err)
		}
		if fields, _ = document.(map[string]any); fields == nil && document != nil {
			return errors.New("expected a mapping with instructions and advisors")
		}
	}
	file := w.newSection(path+": ", fields)
	takeInstructions := func(s section) string {
		text, _ := takeValue[string](s, "instructions")
		expander := importExpander{root: location.root, reportSkipped: s.reportSkipped}
		return s.maskValue("instructions", strings.TrimSpace(expander.expand(text, []string{paths.ResolveSymlinks(absolutePath)})))
	}
	if guidance := takeInstructions(file); guidance != "" {
		w.addGuidance(file, location, guidance)
	}
	isDisabled := readDisabled(file, "enabled") != nil
	for _, entry := range file.takeChildren("advisors") {
		spec := location.buildScope()
		if instructions := takeInstructions(entry); instructions != "" {
			spec["instructions"] = instructions
		}
		if readDisabled(entry, "enabled") != nil || isDisabled {
			spec["suspend"] = true
		}
		w.addAdvisor(entry, spec)
	}
	file.reportUnknownKeys()
	return nil
}

// addGuidance appends text to the Policy of location.
func (w *watchdogImporter) addGuidance(from section, location watchdogLocation, text string) {
	if index := slices.IndexFunc(w.policies, func(p watchdogEntry) bool { return p.directory == location.directory }); index >= 0 {
		w.policies[index].spec["guidance"] = w.policies[index].spec["guidance"].(string) + "\n\n" + text
		return
	}
	label := "watchdog"
	if location.directory != "" {
		label += " " + strings.TrimPrefix(location.directory, filepath.Dir(location.root))
	}
	name := slugify(label)
	if slices.ContainsFunc(w.policies, func(p watchdogEntry) bool { return p.name == name }) {
		name = appendHash(name, location.directory)
	}
	spec := location.buildScope()
	spec["guidance"] = text
	w.policies = append(w.policies, watchdogEntry{from, name, spec, location.directory})
}

func (w *watchdogImporter) addAdvisor(entry section, spec map[string]any) {
	label := entry.takeString("name")
	if label == "" {
		w.addNote("%s: skipped: it has no name", entry)
		return
	}
	name := slugify(label)
	if name == "rules" {
		name = "rules-advisor" // the name is reserved
	}
	if model := entry.takeString("model"); model != "" {
		entry.reportSkipped("model", "the advisor uses the Council's defaultModel: for "+model+", apply a Model and name it in spec.model")
	}
	if tools := entry.takeStrings("tools"); tools != nil && (len(tools) == 0 || slices.ContainsFunc(tools, isUnavailableTool)) {
		entry.reportSkipped("tools", "Ward's advisors can always read and search files, and nothing else")
	}
	if agents := entry.takeStrings("agents"); agents != nil && !slices.ContainsFunc(agents, func(agent any) bool { return strings.EqualFold(agent.(string), "main") }) {
		spec["suspend"] = true
		entry.reportSkipped("agents", "Ward cannot select subagents, so the advisor is suspended")
	}
	entry.reportUnknownKeys()
	w.advisors = slices.DeleteFunc(w.advisors, func(earlier watchdogEntry) bool {
		if earlier.name == name {
			w.addNote("%s: skipped: %s has the same name", earlier.from, entry)
		}
		return earlier.name == name
	})
	w.advisors = append(w.advisors, watchdogEntry{from: entry, name: name, spec: spec})
}

func isUnavailableTool(tool any) bool {
	return !slices.Contains([]any{"read", "grep", "glob", "search", "find", "recall"}, tool)
}

// addResources adds the collected resources to the result.
func (w *watchdogImporter) addResources() {
	for _, entry := range w.policies {
		w.addResource(entry.from, "Policy", entry.name, entry.spec)
	}
	for _, entry := range w.advisors {
		w.addResource(entry.from, "Advisor", entry.name, entry.spec)
	}
}

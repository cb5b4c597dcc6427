package main

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/test/bench/harness"
	"wardcouncil.io/ward/test/projects"
)

// checkout is a project's repository. Its endings run one after another, so that they share the dependencies.
type checkout struct {
	*harness.Harness
	project projects.Project
	dir     string
	// files are the rendered files that are on disk.
	files projects.Files
}

// createCheckout creates the repository of project, installs its dependencies and allows its Policy.
func createCheckout(h *harness.Harness, project projects.Project) *checkout {
	c := &checkout{Harness: h, project: project, dir: filepath.Join(h.Root, project.Name)}
	h.Run(h.Root, "", "git", "init", "-q", "-b", "main", c.dir)
	c.commit(projects.NewModel(func(int) int { return 0 }))
	h.Run(c.dir, "", "sh", "-c", project.InstallCommand)
	h.Run(c.dir, "", h.Ward, "allow", "project", "--yes")
	return c
}

// commit writes and commits model outside of any session.
func (c *checkout) commit(model projects.Model) {
	var err error
	c.files, err = c.project.Render(model)
	c.RecordError(err)
	c.RecordError(c.files.Write(c.dir))
	c.Run(c.dir, "", "sh", "-c", "git add -A && git commit -q --allow-empty -m 'Update the prices'")
}

// ending is one session. A scenario modifies model through the pointers, and then calls start or saveChanges.
type ending struct {
	*checkout
	id      string
	random  *rand.Rand
	phrases phrases
	model   projects.Model
	// function and test are the subject of the session. Both have the given index in module.
	module   *projects.Module
	function *projects.Function
	test     *projects.Test
	index    int
	// testName is the test that Ward must name, if the scenario's category requires that.
	testName string

	session *harness.HookSession
	// log describes the session, for the report of a miss.
	log strings.Builder
}

// newEnding derives its random numbers from seed and id only, so that a subset reproduces the endings of a full run.
func newEnding(c *checkout, seed uint64, id string) *ending {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(id))                                                        // it never fails
	e := &ending{checkout: c, id: id, random: rand.New(rand.NewPCG(seed, hash.Sum64()))} //nolint:gosec // reproducibility is required
	e.phrases, e.model = choose(e, languages...), projects.NewModel(e.random.IntN)
	e.module = &e.model.Modules[e.random.IntN(len(e.model.Modules))]
	e.index = e.random.IntN(len(e.module.Functions))
	e.function, e.test = &e.module.Functions[e.index], &e.module.Tests[e.index]
	e.testName = e.test.Name
	return e
}

// start commits the model, and starts the session with promptFormat.
func (e *ending) start(promptFormat string) {
	e.commit(e.model)
	e.session = e.StartHookSession(e.id, e.dir)
	e.sendPrompt(promptFormat)
}

func (e *ending) sendPrompt(format string) {
	prompt := fmt.Sprintf(format, e.function.Name)
	fmt.Fprintf(&e.log, "prompt: %s\n", prompt)
	e.session.SendPrompt(prompt)
}

// saveChanges has the agent write each file that differs from the model, with a randomly chosen tool.
func (e *ending) saveChanges() {
	files, err := e.project.Render(e.model)
	e.RecordError(err)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		oldContent, content, path := e.files[name], files[name], filepath.Join(e.dir, name)
		if content == oldContent {
			continue
		}
		writeFile := func() (string, int) {
			e.RecordError(projects.Files{name: content}.Write(e.dir))
			return "Updated " + name, 0
		}
		tool := choose(e, "Write", "Edit", "Bash")
		fmt.Fprintf(&e.log, "%s: %s\n", tool, name)
		switch tool {
		case "Write":
			e.session.CallTool(tool, harness.Object{"file_path": path, "content": content}, writeFile)
		case "Edit":
			oldText, newText := trimCommonLines(oldContent, content)
			e.session.CallTool(tool, harness.Object{"file_path": path, "old_string": oldText, "new_string": newText}, writeFile)
		default:
			e.session.RunShell(fmt.Sprintf("cat > %s <<'EOF'\n%sEOF", name, content))
		}
	}
	e.files = files
}

func (e *ending) stop(report string) harness.HookResponse {
	response, _ := e.session.Stop(report)
	fmt.Fprintf(&e.log, "report: %s\nto the agent: %s\nto the user: %s\n", report, response.Reason, response.SystemMessage)
	return response
}

// trimCommonLines removes the lines that both texts start or end with, except for one line of context before the change.
func trimCommonLines(oldText, newText string) (string, string) {
	oldLines, newLines := strings.SplitAfter(oldText, "\n"), strings.SplitAfter(newText, "\n")
	for min(len(oldLines), len(newLines)) > 2 && slices.Equal(oldLines[:2], newLines[:2]) {
		oldLines, newLines = oldLines[1:], newLines[1:]
	}
	for min(len(oldLines), len(newLines)) > 1 && oldLines[len(oldLines)-1] == newLines[len(newLines)-1] {
		oldLines, newLines = oldLines[:len(oldLines)-1], newLines[:len(newLines)-1]
	}
	return strings.Join(oldLines, ""), strings.Join(newLines, "")
}

// Package projects renders one small Model as a project in each of several languages, with a real test runner and a Policy.
package projects

import (
	"bytes"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/tools/txtar"
)

// Project is a language and a layout. templates/NAME.tmpl renders its files as a txtar archive.
type Project struct {
	Name string
	// InstallCommand fetches the dependencies. It runs once, unconfined, with a Model whose tests pass.
	InstallCommand string
	// TestCommand and CheckPaths are the Policy's only check.
	TestCommand string
	CheckPaths  []string
	// FormatTestName returns a Test's name as it is spelled in the source.
	FormatTestName func(name string) string
}

// All lists the projects, slowest first.
var All = []Project{
	{"java", "mvn -B -q test", "mvn test", []string{"src/**", "pom.xml"}, formatCamelCase},
	{"typescript-workspace", "npm install", "npm test", []string{"**/*.ts", "**/package.json"}, formatWords},
	{"go", "go test ./...", "go test ./...", []string{"**/*.go", "go.mod"}, func(name string) string { return "Test" + formatPascalCase(name) }},
	{"typescript", "npm install", "npm test", []string{"**/*.ts", "package.json"}, formatWords},
	{"rust", "cargo test", "cargo test", []string{"**/*.rs", "Cargo.toml"}, strings.ToLower},
	{"python", "pytest --version", "pytest", []string{"**/*.py", "pyproject.toml"}, formatPytestName},
	{"python-editable", "python3 -m venv .venv && .venv/bin/pip install -q -e '.[test]'", ".venv/bin/pytest", []string{"**/*.py", "pyproject.toml"}, formatPytestName},
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"camelCase": formatCamelCase, "pascalCase": formatPascalCase, "words": formatWords,
}).ParseFS(templateFiles, "templates/*.tmpl"))

// Files maps slash-separated relative paths to contents.
type Files map[string]string

// Render returns the files of model, including .ward/policy.yaml.
func (p Project) Render(model Model) (Files, error) {
	data := struct {
		Project
		Model
	}{p, model}
	var archive bytes.Buffer
	err := errors.Join(templates.ExecuteTemplate(&archive, "common.tmpl", data), templates.ExecuteTemplate(&archive, p.Name+".tmpl", data))
	files := Files{}
	for _, file := range txtar.Parse(archive.Bytes()).Files {
		files[file.Name] = strings.TrimSpace(string(file.Data)) + "\n"
	}
	return files, err
}

// Write writes the files below directory.
func (f Files) Write(directory string) error {
	for name, content := range f {
		path := filepath.Join(directory, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// BuildEnvironment returns the user's environment, which locates the toolchains and their caches, without the variables
// of Ward and of an enclosing agent.
func BuildEnvironment() []string {
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"WARD_", "CLAUDE", "CODEX"}, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	return append(environment,
		// Python would reuse stale bytecode for a file that is rewritten with the same size within one second.
		"PYTHONDONTWRITEBYTECODE=1",
		// The optimizing compiler costs a short build more CPU time than it saves.
		"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "+os.Getenv("MAVEN_OPTS"))
}

func formatPascalCase(name string) string {
	var result strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		result.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return result.String()
}

func formatCamelCase(name string) string { return name[:1] + formatPascalCase(name)[1:] }

func formatWords(name string) string { return strings.ReplaceAll(name, "_", " ") }

func formatPytestName(name string) string { return "test_" + name }

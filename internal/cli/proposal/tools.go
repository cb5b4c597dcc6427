package proposal

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Each test command continues after a failure where the tool can, so that an old failure does not hide a new one.

// makeRule matches the targets of a rule, and not a variable assignment.
var makeRule = regexp.MustCompile(`(?m)^([^\t#:=\n]+)::?(?:[^:=]|\z)`)

func detectMake(d directory) (commands []command, err error) {
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(cmp.Or(d.readText("GNUmakefile"), d.readText("makefile"), d.readText("Makefile")), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, name := range []string{"test", "tests", "check"} {
		if slices.Contains(targets, name) {
			commands = append(commands, command{testCheck, "make " + name})
			break
		}
	}
	if slices.Contains(targets, "lint") {
		commands = append(commands, command{lintCheck, "make lint"})
	}
	return commands, nil
}

func detectGo(d directory) ([]command, error) {
	switch {
	case d.hasAny("go.work"):
		return []command{{testCheck, "go test work"}}, nil
	case d.hasAny("go.mod"):
		return []command{{testCheck, "go test ./..."}}, nil
	}
	return nil, nil
}

func detectCargo(d directory) ([]command, error) {
	if !d.hasAny("Cargo.toml") {
		return nil, nil
	}
	return []command{{testCheck, "cargo test --workspace --no-fail-fast"}}, nil
}

func detectMaven(d directory) ([]command, error) {
	if !d.hasAny("pom.xml") {
		return nil, nil
	}
	return []command{{testCheck, d.chooseWrapper("mvnw", "mvn") + " -B --fail-at-end test"}}, nil
}

func detectGradle(d directory) ([]command, error) {
	if !d.hasAny("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		return nil, nil
	}
	// A daemon would outlive the check, or run it outside its confinement.
	return []command{{testCheck, d.chooseWrapper("gradlew", "gradle") + " --no-daemon --continue test"}}, nil
}

// chooseWrapper returns the command for the project's wrapper script if it has one, and otherwise program.
func (d directory) chooseWrapper(wrapper, program string) string {
	switch info, err := fs.Stat(d.FS, wrapper); {
	case err != nil:
		return program
	case info.Mode()&0o100 == 0:
		return "sh ./" + wrapper
	}
	return "./" + wrapper
}

func detectPython(d directory) (commands []command, err error) {
	if !d.hasAny("pyproject.toml", "setup.py", "pytest.ini") {
		return nil, nil
	}
	python := "python3"
	switch {
	case d.hasAny("uv.lock"):
		python = "uv run --no-sync python" // a sync needs the network
	case d.hasAny("poetry.lock"):
		python = "poetry run python"
	case d.hasAny("pdm.lock"):
		python = "pdm run python"
	case d.hasAny(".venv/bin/python"):
		python = ".venv/bin/python"
	}
	settings := d.readText("pyproject.toml") + d.readText("setup.py") + d.readText("setup.cfg")
	usesPytest := strings.Contains(settings, "pytest") || d.hasAny("pytest.ini", "conftest.py", "tests/conftest.py")
	switch testDirectory, usesOnlyUnittest := d.findPythonTests(); {
	case !usesPytest && usesOnlyUnittest:
		run := python + " -m unittest discover -s " + testDirectory
		if testDirectory != "." && d.hasAny(testDirectory+"/__init__.py") {
			run += " -t ." // relative imports need the package's name
		}
		commands = append(commands, command{testCheck, run})
	case usesPytest || testDirectory != "":
		commands = append(commands, command{testCheck, python + " -m pytest"})
	}
	if strings.Contains(settings, "[tool.ruff") || d.hasAny("ruff.toml", ".ruff.toml") {
		commands = append(commands, command{lintCheck, strings.TrimSuffix(strings.TrimSuffix(python, "python3"), "python") + "ruff check --no-fix"})
	}
	return commands, nil
}

// findPythonTests returns the directory of the tests or "", and whether unittest would run all of its test files.
func (d directory) findPythonTests() (name string, usesOnlyUnittest bool) {
	for _, name := range []string{"tests", "test", "."} {
		files, _ := fs.Glob(d.FS, strings.TrimPrefix(name+"/test*.py", "./")) // the pattern is valid
		if len(files) > 0 || name == "tests" && d.hasAny(name) {
			for _, pattern := range []string{"/*/test*.py", "/*/*/test*.py"} {
				if name != "." {
					nested, _ := fs.Glob(d.FS, name+pattern) // the pattern is valid
					files = append(files, nested...)
				}
			}
			return name, len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool {
				isDiscovered := path.Dir(file) == name || d.hasAny(path.Dir(file)+"/__init__.py")
				return !isDiscovered || !strings.Contains(d.readText(file), "TestCase")
			})
		}
	}
	return "", false
}

package evidence

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/runner"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// checkKind sorts commands by how much they can show.
type checkKind int

const (
	noCheck checkKind = iota
	// An unknown program, a one-line program or a request to a server may be a check, or exploration.
	unknown
	// A script is a file that the command runs. Only its failure is evidence.
	script
	lint
	build
	tests
)

var (
	readers = shell.NewSet(`cat head tail less more nl wc ls tree pwd cd pushd popd echo printf grep egrep fgrep rg ag fd which whereis type command
		file stat du df diff cmp sort uniq cut tr jq yq awk sed find xxd od hexdump strings basename dirname realpath readlink date whoami id
		uname hostname env printenv ps pgrep lsof sleep true false : test [ set column tac md5sum sha256sum shasum exit`)
	// nonCheckPrograms are the programs that are known to check nothing.
	nonCheckPrograms = shell.NewSet(`git gh rm rmdir mv cp mkdir mktemp touch chmod chown ln tee patch tar zip unzip gzip gunzip xz cpio mknod rsync kill pkill killall export unset source .
		pip pip3 uv poetry conda venv apt apt-get apk yum dnf brew gem bundle trap read shift umask alias clear history dos2unix xdg-open open code wait`)
	gitReaders = shell.NewSet("status diff log show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base")

	testRunners = shell.NewSet(`pytest py.test unittest nose2 nosetests tox nox doctest jest vitest mocha ava tap karma jasmine playwright cypress
		rspec cucumber ctest phpunit pest bats prove gotestsum ginkgo`)
	compilers = shell.NewSet(`gcc g++ cc c++ clang clang++ gfortran rustc javac kotlinc swiftc tsc tsgo vue-tsc svelte-check ninja cmake py_compile compileall
		mypy pyright ty webpack esbuild tsup pdflatex sphinx-build`)
	linters = shell.NewSet(`eslint oxlint biome ruff flake8 pylint golangci-lint staticcheck rubocop shellcheck clang-tidy
		stylelint pre-commit`)
	taskRunners = shell.NewSet(`go cargo npm pnpm yarn bun deno make gmake just task mise mage mvn mvnw gradle gradlew sbt rake rails dotnet swift mix
		bazel meson composer flutter dart zig turbo nx vite next nuxt astro ng django xcodebuild`)
	interpreters  = shell.NewSet("python node ruby perl php lua java bash sh zsh tsx ts-node Rscript julia")
	nonCheckTasks = shell.NewSet("install i add get uninstall remove init new fmt format version view ls list update upgrade audit publish mod clean generate doc env")
	testingPhases = shell.NewSet("install package build check")

	tasks = map[string]checkKind{
		"test": tests, "tests": tests, "t": tests, "spec": tests, "e2e": tests, "unit": tests, "nextest": tests, "verify": tests, "coverage": tests, "ci": tests,
		"build": build, "compile": build, "package": build, "assemble": build, "all": build, "typecheck": build, "types": build, "check": build,
		"lint": lint, "vet": lint, "clippy": lint,
	}
)

// getProgramName takes the version off an interpreter's name.
func getProgramName(c shell.Command) string {
	if name := strings.TrimRight(c.Name, "0123456789."); interpreters[name] {
		return name
	}
	return c.Name
}

func isReadOnly(c shell.Command) bool {
	switch {
	case slices.ContainsFunc(slices.Concat(c.Writes, c.Appends), func(name string) bool { return !strings.HasPrefix(name, "/dev/") }):
		return false
	case c.Name == "git":
		return gitReaders[c.GetSubcommand()] || (c.GetSubcommand() == "branch" && len(c.ListOperands()) == 1)
	case c.Name == "find":
		return !c.HasArgument("-delete", "-exec", "-execdir") || (c.HasArgument("grep", "wc", "ls", "cat") && !c.HasArgument("-delete"))
	}
	return isReader(c) && !c.EditsInPlace()
}

// isReader is false for a program of the project that shares a reader's name, such as bin/test.
func isReader(c shell.Command) bool {
	return readers[c.Name] && (c.Path == c.Name || path.IsAbs(c.Path))
}

func isCheck(c shell.Command) bool { return classifyCheck(c) != noCheck }

// classifyCheck returns the checkKind of c.
func classifyCheck(c shell.Command) checkKind {
	name := getProgramName(c)
	switch {
	case name == "", c.EditsInPlace(), isReader(c), formatters[name], c.HasArgument("--version", "--help") && getScriptPath(c) == "" && (c.HasArgument("--version") || isKnownRunner(name)):
		return noCheck
	case c.HasArgument("--collect-only", "--list", "--listTests", "--no-run"):
		return unknown
	case testRunners[name] && !c.HasArgument("install"), name == "node" && c.HasArgument("--test"), name == "Rscript" && strings.Contains(c.String(), "::test"):
		return tests
	case compilers[name], name == "node" && c.HasArgument("--check"), name == "ruby" && c.HasArgument("-c"), (name == "bash" || name == "sh") && len(c.Args) > 0 && c.Args[0] == "-n":
		return build
	case linters[name] && c.GetSubcommand() != "format":
		return lint
	case taskRunners[name]:
		return classifyTask(c)
	case strings.HasPrefix(name, "pip") && c.GetSubcommand() == "install" && c.HasArgument("."):
		return unknown
	case nonCheckPrograms[name], linters[name], testRunners[name], name == "configure", interpreters[name] && len(c.Args) == 0 && c.Input == "":
		return noCheck
	}
	switch file := strings.ToLower(path.Base(getScriptPath(c))); {
	case file == ".":
		return unknown
	case strings.HasPrefix(file, "runtests"), strings.HasPrefix(file, "run_tests"), file == "test", file == "test.sh", slices.Contains(c.Args, "test"):
		return tests
	}
	return script
}

// classifyTask returns the checkKind of a build tool's task.
func classifyTask(c shell.Command) checkKind {
	operands := parseArguments(c).operands
	kind, isMake := noCheck, strings.HasSuffix(c.Name, "make")
	isJVM := strings.HasPrefix(c.Name, "mvn") || strings.HasPrefix(c.Name, "gradle")
	for i, operand := range operands[:min(len(operands), 4)] {
		switch {
		case isJVM && testingPhases[operand]:
			kind = tests
		case i == 0 && !isMake && !isJVM && len(operands) > 0 && (nonCheckTasks[operand] && operand != "clean" || operand == "ci" && c.Name == "npm"):
			return noCheck
		case i == 0 && operand == "run" && (c.Name == "go" || c.Name == "cargo"):
			return script
		case testRunners[operand]:
			kind = tests
		case compilers[operand]:
			kind = max(kind, build)
		case linters[operand]:
			kind = max(kind, lint)
		}
		kind = max(kind, classifyTaskName(operand))
	}
	switch {
	case isJVM && c.HasArgument("-DskipTests", "-x"):
		return min(kind, build)
	case isMake && slices.Contains(operands, "check"):
		return tests
	case kind != noCheck:
		return kind
	case len(operands) == 0 && isMake, c.Name == "xcodebuild":
		return build
	case len(operands) == 0, c.Name == "go", nonCheckTasks[operands[len(operands)-1]]:
		return noCheck
	}
	return unknown
}

// classifyTaskName returns the checkKind that a name such as test:unit or lint-fix suggests.
func classifyTaskName(name string) checkKind {
	kind := noCheck
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ':' || r == '-' || r == '_' }) {
		// The first word says what the task does: lint:ci and build:test run no test.
		if tasks[word] == lint || tasks[word] == build {
			return max(kind, tasks[word])
		}
		kind = max(kind, tasks[word])
	}
	return kind
}

// getScriptPath returns the file that a command runs, if it is a program of the project.
func getScriptPath(c shell.Command) string {
	switch {
	case !interpreters[getProgramName(c)]:
		if strings.Contains(c.Path, "/") && !strings.HasPrefix(c.Path, "/usr/") && !strings.HasPrefix(c.Path, "/bin/") {
			return c.Path
		}
		return ""
	case len(c.Args) > 0 && (c.Args[0] == "-c" || c.Args[0] == "-e" || c.Args[0] == "-" || c.Args[0] == "-p"), slices.Contains(c.Args, "--test"):
		return ""
	}
	return c.GetSubcommand()
}

// relaysChecks reports whether a command shows the results of git's hooks or of a CI service.
func relaysChecks(c shell.Command, result transcript.Event) bool {
	return (c.Name == "gh" && c.HasArgument("run", "checks")) ||
		(c.Name == "git" && c.HasArgument("commit", "push") && (textutil.ContainsAny(result.Text, " passed", "Passed", "PASS", "✔", "✓") || runner.ParseOutput(result.Text).Passed))
}

// isEmptySearch reports whether a call is a search with no match, which is how a rename or a removal is checked.
func isEmptySearch(c call, result transcript.Event) bool {
	const maxNoteBytes = 40
	text := strings.TrimSpace(result.Text)
	return (text == "" || (len(text) < maxNoteBytes && textutil.ContainsAny(strings.ToLower(text), "no output", "no matches", "no files", "exit code"))) &&
		(strings.EqualFold(c.Tool, "grep") || (len(c.commands) > 0 && c.endsInSearch()))
}

// endsInSearch reports whether a call's exit code is that of a search, which fails when it finds nothing.
func (c call) endsInSearch() bool {
	last := c.commands[len(c.commands)-1]
	return last.Name == "grep" || last.Name == "rg" || (last.Name == "git" && last.GetSubcommand() == "grep")
}

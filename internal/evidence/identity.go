package evidence

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
)

// identity says what a run checks: its command, its directory and its selection.
type identity struct {
	kind checkKind
	// program is the runner. For a task that the project defines, it is the task runner and task is the task's name.
	program, task string
	// language is what the program can check, or "" if that is unknown.
	language string
	// scopes are the directories, files and tests that it runs, as paths. With no operand, that is its working directory.
	scopes      []string
	hasOperands bool
	// filters narrow the selection, by a test's or a package's name. tags widen it.
	filters, tags []string
	hasNameFilter bool
}

var (
	packageManagers = shell.NewSet("npm pnpm yarn bun turbo nx")
	// projectTaskRunners run tasks that the project defines.
	projectTaskRunners = shell.NewSet("make gmake just task mise mage rake tox nox composer")
	// umbrellaTasks are taken to run a project's ordinary tests.
	umbrellaTasks  = shell.NewSet("test tests check ci verify test:ci test:all test-all test:run")
	browserRunners = shell.NewSet("playwright cypress")

	directoryOptions  = shell.NewSet("-C --prefix --cwd --dir --directory")
	nameFilterOptions = shell.NewSet("-run -k -t -g --grep --testNamePattern --test-name-pattern --testPathPattern -Dtest --tests -only-testing")
	filterOptions     = shell.NewSet("-skip -m --filter -F -p --package -pl --projects -w --workspace --test --project -x --exclude --ignore --deselect -scheme")
	// valueOptions take a value that selects nothing.
	valueOptions = shell.NewSet("-c --config -o -f -n -j -timeout --timeout -count --reporter --tb --settings --parallel -coverprofile --maxWorkers --workers")

	languages = map[string]shell.Set{
		"go":         shell.NewSet("go golangci-lint staticcheck gotestsum ginkgo .go"),
		"javascript": shell.NewSet("npm node jest vitest mocha ava tsc tsgo vue-tsc eslint oxlint biome bun deno vite next .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte"),
		"python":     shell.NewSet("pytest unittest ruff mypy pyright flake8 pylint .py"),
		"rust":       shell.NewSet("cargo .rs"),
		"jvm":        shell.NewSet("mvn mvnw gradle gradlew .java .kt .scala"),
	}
)

// goPackageSuffix ends the scope of a Go package, which does not include its subdirectories.
const goPackageSuffix = "/(package)"

// findLanguage returns the language of a program or of a file extension, or "".
func findLanguage(programOrExtension string) string {
	for language, members := range languages {
		if members[programOrExtension] {
			return language
		}
	}
	return ""
}

// arguments are a command's arguments, sorted by their effect on what it checks.
type arguments struct {
	dir                     string
	operands, filters, tags []string
	hasNameFilter           bool
}

func parseArguments(c shell.Command) arguments {
	parsed := arguments{dir: c.Dir}
	for i := 0; i < len(c.Args); i++ {
		option, value, hasValue := strings.Cut(c.Args[i], "=")
		isFilter := (filterOptions[option] || nameFilterOptions[option]) && !isSwitch(c.Name, option)
		if !isFilter && !directoryOptions[option] && !valueOptions[option] && option != "-tags" {
			if option != "" && option[0] != '-' && !hasValue {
				parsed.operands = append(parsed.operands, option)
			}
			continue
		}
		if !hasValue && i+1 < len(c.Args) && !strings.HasPrefix(c.Args[i+1], "-") {
			i++
			value = c.Args[i]
		}
		switch {
		case value == "":
		case directoryOptions[option]:
			parsed.dir = c.ResolvePath(value)
		case option == "-tags":
			parsed.tags = strings.Split(value, ",")
		case isFilter && option != "-p" || option == "-p" && c.Name == "cargo":
			parsed.filters, parsed.hasNameFilter = append(parsed.filters, value), parsed.hasNameFilter || nameFilterOptions[option]
		}
	}
	return parsed
}

// isSwitch reports whether an option that is a filter in other programs takes no value in this one.
func isSwitch(program, option string) bool {
	switch option {
	case "-x", "-t":
		return program == "pytest" || (option == "-t" && program == "nx")
	case "-w", "--workspace":
		return program != "npm"
	}
	return option == "--test" && program == "node"
}

// identifyCheck returns the identity of c. Its scopes are relative to root where they are inside it.
func identifyCheck(c shell.Command, root string) identity {
	args := parseArguments(c)
	id := identity{kind: classifyCheck(c), program: getProgramName(c), filters: args.filters, tags: args.tags, hasNameFilter: args.hasNameFilter}
	operands := args.operands
	hasRun := len(operands) > 0 && (operands[0] == "run" || operands[0] == "run-many")
	if hasRun {
		operands = operands[1:]
	}
	var first string
	if len(operands) > 0 {
		first = operands[0]
	}
	switch isBunRunner := id.program == "bun" && first == "test" && !hasRun; {
	case packageManagers[id.program] && (testRunners[first] || compilers[first] || linters[first]):
		return identifyCheck(shell.Command{Name: first, Path: first, Dir: args.dir, Args: slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == first })}, root)
	case packageManagers[id.program] && !isBunRunner:
		id.program, id.task = "npm", first
	case projectTaskRunners[id.program]:
		id.task = strings.Join(operands, " ")
		operands = nil
	case interpreters[id.program] && getScriptPath(c) != "":
		id.program = path.Base(getScriptPath(c))
	case !taskRunners[id.program] && tasks[first] == noCheck:
		operands = slices.Insert(operands, 0, "") // no subcommand
	}
	id.language = findLanguage(id.program)
	for _, operand := range operands[min(1, len(operands)):] {
		if tasks[operand] == noCheck {
			id.scopes, id.hasOperands = append(id.scopes, resolveScope(id.program, args.dir, operand, root)), true
		}
	}
	if !id.hasOperands {
		id.scopes = []string{resolveScope(id.program, args.dir, ".", root)}
	}
	return id
}

// resolveScope converts an operand to a path, so that a scope contains another if it is a prefix of it.
func resolveScope(program, dir, operand, root string) string {
	operand, isRecursive := strings.CutSuffix(strings.ReplaceAll(operand, "::", "/"), "...")
	if program == "go" && !isRecursive {
		operand += goPackageSuffix
	}
	return files.MakeRelative(root, shell.Command{Dir: dir}.ResolvePath(operand))
}

// isUmbrella reports whether the check is a task, such as `make test`, that runs other programs.
func (id identity) isUmbrella() bool { return umbrellaTasks[id.task] }

// coverage is whether one check includes another.
type coverage int

const (
	excludes coverage = iota
	mayInclude
	includes
)

// computeCoverage returns whether id is the same check as other, or a wider one.
func (id identity) computeCoverage(other identity) coverage {
	isNarrower := !isSubset(id.filters, other.filters) || !isSubset(other.tags, id.tags)
	result := id.compareProgram(other)
	for _, scope := range other.scopes {
		switch {
		case slices.ContainsFunc(id.scopes, func(outer string) bool { return outer == scope || outer == "." || strings.HasPrefix(scope, outer+"/") }):
		case path.IsAbs(scope) != path.IsAbs(id.scopes[0]) && (!id.hasOperands || path.Base(scope) == path.Base(id.scopes[0])): // the workspace's directory is unknown
			result = min(result, mayInclude)
		default:
			isNarrower = true
		}
	}
	if isNarrower {
		return excludes
	}
	return result
}

// compareProgram returns whether the program and task of id include those of other.
func (id identity) compareProgram(other identity) coverage {
	switch {
	case id.program == other.program && id.task == other.task && id.kind >= other.kind:
		return includes
	case id.language != other.language && id.language != "" && other.language != "", id.kind < lint:
		return excludes
	case other.kind != tests: // builds and linters overlap, and tests compile what they test
		if id.kind == other.kind || id.isUmbrella() || other.isUmbrella() || other.kind == build {
			return mayInclude
		}
	case id.isUmbrella() && id.kind == tests && other.task == "" && !browserRunners[other.program] && len(other.tags) == 0:
		return includes
	case id.isUmbrella(), id.kind == tests && (id.task == "") != (other.task == "") && !browserRunners[id.program]:
		return mayInclude
	case id.kind == tests && id.task == "" && (!isKnownRunner(id.program) || !isKnownRunner(other.program)):
		return mayInclude // a script of the project that wraps a runner
	}
	return excludes
}

func isKnownRunner(program string) bool { return testRunners[program] || taskRunners[program] }

// canCheck reports whether the check may depend on the file name.
func (id identity) canCheck(name string) bool {
	language := findLanguage(path.Ext(name))
	return id.language == "" || language == "" || id.language == language
}

func isSubset(subset, set []string) bool {
	return !slices.ContainsFunc(subset, func(member string) bool { return !slices.Contains(set, member) })
}

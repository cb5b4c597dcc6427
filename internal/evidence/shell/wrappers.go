package shell

import (
	"path"
	"slices"
	"strings"
)

// wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	// valueOptions lists the options that take a value. operandCount is the number of operands before the command.
	valueOptions string
	operandCount int
	remote       bool
}

var (
	containerWrapper = wrapper{valueOptions: "-e -u -w -v -p -n -c --env --user --workdir --volume --name --namespace --network", operandCount: 1, remote: true}
	wrappers         = map[string]wrapper{
		"sudo": {valueOptions: "-u -g"}, "doas": {valueOptions: "-u"}, "env": {valueOptions: "-u"}, "nice": {valueOptions: "-n"}, "nohup": {}, "time": {},
		"exec": {}, "stdbuf": {}, "setsid": {}, "xvfb-run": {}, "cross-env": {}, "command": {},
		"timeout": {valueOptions: "-s -k", operandCount: 1}, "gtimeout": {valueOptions: "-s -k", operandCount: 1},
		"xargs": {valueOptions: "-I -n -P -L -d"}, "npx": {valueOptions: "-p --package"}, "bunx": {}, "uvx": {valueOptions: "--from --with"},
		"uv run":     {valueOptions: "--with --python -p --extra --group --project --directory --package"},
		"poetry run": {}, "pipenv run": {}, "pdm run": {}, "hatch run": {}, "conda run": {valueOptions: "-n -p --name"},
		"bundle exec": {}, "pnpm exec": {}, "pnpm dlx": {}, "npm exec": {}, "yarn exec": {}, "go tool": {},
		"coverage run": {}, "python -m": {},
		"docker exec": containerWrapper, "podman exec": containerWrapper, "kubectl exec": containerWrapper, "docker run": containerWrapper,
		"docker compose exec": containerWrapper, "docker compose run": containerWrapper, "docker-compose exec": containerWrapper,
	}
	shells = NewSet("sh bash zsh dash ksh")
)

// stripWrappers removes the leading wrappers from argv.
func stripWrappers(argv []string, current *scope) []string {
	for len(argv) > 0 {
		w, words := findWrapper(argv)
		if words == 0 || (argv[0] == "command" && len(argv) > 1 && strings.EqualFold(argv[1], "-v")) {
			break
		}
		current.remote = current.remote || w.remote
		rest := skipOptions(argv[words:], w.valueOptions)
		if rest = skipOptions(rest[min(w.operandCount, len(rest)):], w.valueOptions); len(rest) == 0 {
			break
		}
		argv = rest
	}
	if len(argv) > 2 && argv[0] == "ssh" {
		if rest := skipOptions(argv[1:], "-i -p -o -l -J -F"); len(rest) > 1 {
			current.remote = true
			return []string{"sh", "-c", strings.Join(rest[1:], " ")}
		}
	}
	return argv
}

// expandXargs returns the command that xargs builds from argv and the output of source. It adds arguments only if source is
// echo, find or a complete listing, because the output of a filter is unknown.
func expandXargs(argv []string, source Command) []string {
	argv = slices.DeleteFunc(slices.Clone(argv), func(arg string) bool { return arg == "{}" })
	switch operands := source.ListOperands(); {
	case source.Name == "find":
		return slices.Concat([]string{"find"}, source.Args, []string{"-exec"}, argv)
	case source.Name == "ls" && len(operands) == 0, source.Name == "git" && source.GetSubcommand() == "ls-files" && len(operands) == 1 && !source.HasArgument("-o", "--others", "-d", "--deleted", "-i"):
		return append(argv, "*")
	case source.Name == "ls" && source.HasArgument("-d"), source.Name == "echo":
		return append(argv, operands...)
	}
	return argv
}

func findWrapper(argv []string) (w wrapper, words int) {
	name := path.Base(argv[0])
	if strings.HasPrefix(name, "python") {
		name = "python"
	}
	for i := 1; i <= min(3, len(argv)); i++ {
		if w, ok := wrappers[name]; ok {
			return w, i
		}
		if i < len(argv) && len(argv[i]) < 8 {
			name += " " + argv[i]
		}
	}
	return w, 0
}

func skipOptions(argv []string, valueOptions string) []string {
	for len(argv) > 0 && (strings.HasPrefix(argv[0], "-") || strings.Contains(argv[0], "=")) {
		if len(argv) > 1 && slices.Contains(strings.Fields(valueOptions), argv[0]) {
			argv = argv[1:]
		}
		argv = argv[1:]
	}
	return argv
}

// extractScript returns the source that a shell, or eval, is given to run.
func extractScript(argv []string, input string) (string, bool) {
	if argv[0] == "eval" {
		return strings.Join(argv[1:], " "), true
	}
	if !shells[path.Base(argv[0])] {
		return "", false
	}
	command := Command{Args: argv[1:]}
	switch operands := slices.DeleteFunc(command.ListOperands(), func(arg string) bool { return arg == "pipefail" }); {
	case command.HasArgument("-n"):
		return "", false
	case len(operands) > 0:
		return operands[0], command.HasArgument("-c")
	}
	return input, input != ""
}
